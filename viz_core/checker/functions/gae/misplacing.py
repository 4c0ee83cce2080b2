"""Code that computes the right numbers, but stores them in the wrong rows.

Such numbers do not follow from their neighbours, so their formula is in terms of the right ones:
`{"ordinary": {"right A[T-1-t]": 1}, ...}` for a list that was never reversed.
"""

import numpy as np

from viz_core.algorithms.gae_formula import KINDS, VALUE, Formula, Weights, refined
from viz_core.algorithms.inputs import Floats
from viz_core.checker.contrast import Contrast
from viz_core.checker.functions.gae.comparing import Columns, is_close
from viz_core.checker.report import Finding, Report, first_of

WORDS = {
    "wrong-rows": (
        "Right numbers in the wrong rows",
        "computes the right numbers, but does not store each at its own step",
        "Store step t's result at index t. If a backward loop appends, reverse the list afterwards.",
    ),
    "rows-not-filled": (
        "Most rows are never filled in",
        "leaves every row but the first or the last at 0",
        "Look for a return inside the loop, a loop that ends at once, or a store outside it.",
    ),
    "one-row-repeated": (
        "One step's number in every row",
        "gives every step the result of a single step",
        "Store a new array at each step: += and *= change the one that is already stored.",
    ),
}
RIGHT = {"right A[t]": 1.0}


def misplaced(
    columns: Columns, right: Columns, values: Floats, settings: dict[str, float]
) -> Report | None:
    theirs = columns["advantage"] if "advantage" in columns else columns["return"] - values
    if "return" in columns and not is_close(columns["return"], theirs + values):
        return None
    if len(theirs) < 4 or is_close(theirs[1:-1], right["advantage"][1:-1]):
        return None
    options = _options(right, values)
    allowed = 1e-4 * np.abs(right["return"]).max()
    found: dict[str, Weights] = {}
    for place, rows in (("ordinary", slice(1, -1)), ("first", 0), ("last", -1)):
        fitting = (it for it, numbers in options if np.abs(numbers - theirs)[rows].max() <= allowed)
        if (weights := next(fitting, None)) is None:
            return None
        found[place] = weights
        # Of several that fit the first or the last row, the ordinary steps' is the simplest.
        options.sort(key=lambda option: option[0] != found["ordinary"])
    t, env = first_of(np.abs(theirs - right["advantage"]) > allowed)
    name = next(iter(columns))
    numbers = float(columns[name][t, env]), float(right[name][t, env])
    where = f"step {t} of env {env}"
    fault = _fault(found["ordinary"])
    finding = Finding(fault, *WORDS[fault], env, str(env), t, where, *numbers, name)
    contrasts = [
        Contrast.of(f"{kind} step", "A[t]", weights, RIGHT)
        for kind, weights in found.items()
        if kind == "ordinary" or weights != found["ordinary"]
    ]
    return Report(
        "fault",
        "advantages" if name == "advantage" else "returns",
        settings,
        [finding],
        notes=[] if name == "advantage" else ["In the formula, A is your return minus the value."],
        formula=_formula(found),
        contrasts=contrasts,
    )


def _fault(ordinary: Weights) -> str:
    terms = [term for term in ordinary if term != VALUE]
    if not terms:
        return "rows-not-filled"
    return "one-row-repeated" if terms[0].endswith(("[0]", "[-1]")) else "wrong-rows"


def _options(right: Columns, values: Floats) -> list[tuple[Weights, Floats]]:
    """What may stand in a row, with its numbers: nothing, or some step's advantage or return."""
    steps = len(values)
    t = np.arange(steps)
    rows = {"t": t, "T-1-t": steps - 1 - t, "t+1": t + 1, "t-1": t - 1, "T-2-t": steps - 2 - t}
    options: list[tuple[Weights, Floats]] = [({}, 0 * values), ({VALUE: -1.0}, -values)]
    for index, taken in (rows | {"0": 0 * t, "-1": 0 * t + steps - 1}).items():
        is_inside = ((taken >= 0) & (taken < steps))[:, None]
        advantages, returns = (
            np.where(is_inside, right[name][taken % steps], np.inf)
            for name in ("advantage", "return")
        )
        options.append(({f"right A[{index}]": 1.0}, advantages))
        options.append(({f"right return[{index}]": 1.0, VALUE: -1.0}, returns - values))
    return options


def _formula(found: dict[str, Weights]) -> Formula:
    """Endings make no difference to where a number is stored."""
    usual = found["ordinary"]
    formula = dict.fromkeys(KINDS, usual) | {"last": found["last"]}
    for mark in ("first", "last"):
        if found[mark] != usual:
            formula |= {refined(kind, mark): found[mark] for kind in KINDS if kind != "last"}
    return formula
