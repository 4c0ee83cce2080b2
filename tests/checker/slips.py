"""Slips that no catalogue lists, as one line of a student's loop, and a reader of formulas."""

import numpy as np

RIGHT = "r[t] + g * nv[t] * live - v[t] + g * lam * keep * last"
UNLISTED = [
    "r[t] + g * nv[t] * live + v[t] + g * lam * keep * last",
    "r[t] - g * nv[t] * live - v[t] + g * lam * keep * last",
    "-(r[t] + g * nv[t] * live - v[t]) + g * lam * keep * last",
    "r[t] + g * nv[t] * live - v[t] - g * lam * keep * last",
    "g * (r[t] + nv[t] * live) - v[t] + g * lam * keep * last",
    "r[t] + g * v[t] - nv[t] * live + g * lam * keep * last",
    "r[t] + g * nv[t] * live + g * lam * keep * last",
    "r[t] + g * v[t] * live - v[t] + g * lam * keep * last",
    "r[t] + g * nv[t] * live - v[t] + (g + lam) / 1.9 * keep * last",
    "g * lam * (r[t] + g * nv[t] * live - v[t] + keep * last)",
    "(1 - lam) * (r[t] + g * nv[t] * live - v[t]) + g * lam * keep * last",
    "r[t] * live + g * nv[t] * live - v[t] + g * lam * keep * last",
    "(r[t] + g * nv[t] * live - v[t] + g * lam * last) * keep",
    "r[t] + g * nv[t] * (1 - live) - v[t] + g * lam * keep * last",
    "r[t] + g * nv[t] * live - v[t] + g * lam * (1 - keep) * last",
    "r[t] + g * nv[t] * live - v[t - 1] + g * lam * keep * last",
    "r[(t + 1) % len(r)] + g * nv[t] * live - v[t] + g * lam * keep * last",
    "r[t] + g * nv[-1] * live - v[t] + g * lam * keep * last",
    "r[t] + g * nv[t] * (1 - 2 * (1 - live)) - v[t] + g * lam * keep * last",
    "(t > 0) * (r[t] + g * nv[t] * live - v[t] + g * lam * keep * last)",
]


def run(line, rollout, g, lam):
    """The advantages of a backward loop with this line, for `(T, B)` arrays."""
    r, v, nv, terminated, truncated = rollout
    code = compile(line, "slip", "eval")
    advantages, last = np.zeros(r.shape), 0.0
    for t in reversed(range(len(r))):
        live, keep = 1.0 - terminated[t], 1.0 - (terminated[t] | truncated[t])
        advantages[t] = last = eval(code, {}, locals())
    return advantages


def step_by(formula, rollout, advantages, t, env):
    """One advantage as the docs say to read a formula, given its neighbours."""
    r, v, nv, terminated, truncated, a = (each[:, env] for each in (*rollout, advantages))
    end = len(r) - 1
    ends = terminated | truncated
    plain = "last" if t == end else "ordinary"
    plain = "terminated" if terminated[t] else "truncated" if truncated[t] else plain
    marks = {
        "first": t == 0,
        "last": t == end,
        "before the last": t == end - 1,
        "before an ending": t < end and ends[t + 1],
        "after an ending": t > 0 and ends[t - 1],
    }
    marked = {mark if plain == "ordinary" else f"{plain}, {mark}" for mark in marks if marks[mark]}
    kind = next((kind for kind in formula if kind in marked), plain)
    columns = {"r": r, "V": np.append(v, nv[-1]), "V'": nv, "A": a}

    def number(term):
        if term == "1":
            return 1.0
        name, index = term[:-1].split("[")
        column, row = columns[name], eval(index, {"t": t})
        if "t" not in index:
            return column[: end + 1][row]
        return column[row] if 0 <= row < len(column) else 0.0

    return sum(weight * number(term) for term, weight in formula[kind].items())
