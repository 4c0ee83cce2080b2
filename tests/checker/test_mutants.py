"""No wrong mutant of a GAE function passes, and nearly all get a formula that gives their numbers.

The test takes every third mutant. `python -m tests.checker.test_mutants` takes them all, and prints
the counts and each one that has no such formula. A mutant is "broken" if it raises an error, or
does not give a finite number for each step.
"""

import re
import warnings
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from tests.checker.mutating import mutants
from tests.checker.written import (
    batch_first,
    extra_row,
    first_steps,
    keywords,
    lambda_returns,
    plain_lists,
    two_flags,
    whole_episodes,
)
from viz_core import assert_gae
from viz_core.checker.functions.gae.reading import GLANCE

# A formula's weights are numbers, so it is tried at the settings that it was recovered at.
SETTINGS = GLANCE.gamma, GLANCE.lambda_
STEPS = 13
ENVS = 40
STRIDE = 3
LEAST_SHARE = 0.95


def inputs_for(module):
    """Not the checker's rollouts: another length, other distributions, and more endings."""
    rng = np.random.default_rng(2027)
    rewards, values, finals = rng.normal(0.5, 2, (3, STEPS + 1, ENVS))
    terminated, truncated = rng.random((2, STEPS, ENVS)) < 0.17
    if module not in (two_flags, keywords):
        truncated[:] = False
    if module is whole_episodes:
        values[-1] = 0
    ended = terminated | truncated
    return SimpleNamespace(
        r=rewards[:-1],
        v=values[:-1],
        rows=values,
        next=np.where(ended, finals[1:], values[1:]) if module is two_flags else values[1:],
        terminated=terminated,
        truncated=truncated,
        ended=ended,
    )


def each_env(call):
    return np.transpose([call((slice(None), env)) for env in range(ENVS)])


def tensor(array):
    return torch.tensor(array, dtype=None if array.dtype == bool else torch.float64)


def call_two_flags(f, x):
    columns = x.r, x.v, x.next, x.terminated, x.truncated
    return each_env(lambda e: f(*(column[e] for column in columns), *SETTINGS)), None


def call_extra_row(f, x):
    return each_env(lambda e: f(x.r[e], x.rows[e], x.ended[e], *SETTINGS)), None


def call_whole_episodes(f, x):
    return each_env(lambda e: f(x.r[e], x.v[e], x.ended[e], *SETTINGS)), None


def call_lambda_returns(f, x):
    return each_env(lambda e: f(x.r[e], 1.0 - x.ended[e], x.rows[e], *SETTINGS)), None


def call_plain_lists(f, x):
    def call(e):
        lists = (column[e].tolist() for column in (x.r, 1.0 - x.ended, x.v))
        return f(float(x.rows[e][-1]), *lists, *SETTINGS)

    return None, each_env(call)


def call_first_steps(f, x):
    starts = np.vstack([np.zeros(ENVS), x.ended])
    arrays = x.r, x.v, starts[:-1], x.rows[-1], starts[-1]
    return tuple(result.numpy() for result in f(*map(tensor, arrays), *SETTINGS))


def call_batch_first(f, x):
    return f(tensor(x.ended.T), tensor(x.r.T), tensor(x.rows.T)).numpy().T, None


def call_keywords(f, x):
    arrays = {"rewards": x.r, "values": x.v, "last_values": x.rows[-1]}
    arrays |= {"terminated": x.terminated, "truncated": x.truncated}
    returns, advantages = f(
        **{name: tensor(array[..., None]) for name, array in arrays.items()},
        discount_factor=SETTINGS[0],
        lambda_coefficient=SETTINGS[1],
    )
    return advantages.numpy()[..., 0], returns.numpy()[..., 0]


def call_one_column(f, x):
    def call(e):
        arrays = {
            "rewards": x.r,
            "values": x.v,
            "terminated": x.terminated,
            "truncated": x.truncated,
        }
        columns = {name: tensor(array[e][:, None]) for name, array in arrays.items()}
        last = tensor(x.rows[e][-1:])
        settings = dict(zip(("discount_factor", "lambda_coefficient"), SETTINGS, strict=True))
        return f(**columns, last_values=last, **settings)[0].numpy()[:, 0]

    return None, each_env(call)


# Each module's function, and a call that gives its advantages and its returns, or None.
SUBJECTS = {
    two_flags: (lambda module: module.advantages_of, call_two_flags),
    extra_row: (lambda module: module.gae, call_extra_row),
    whole_episodes: (lambda module: module.estimate_advantages, call_whole_episodes),
    lambda_returns: (lambda module: module.get_advantages, call_lambda_returns),
    plain_lists: (lambda module: module.compute_gae, call_plain_lists),
    first_steps: (lambda module: module.compute_gae, call_first_steps),
    batch_first: (lambda module: module.Estimator(*SETTINGS), call_batch_first),
    keywords: (lambda module: module.returns_and_advantages, call_keywords),
}


def results_of(call, function, x):
    """None if it does not give a finite number for each step."""
    try:
        with warnings.catch_warnings(action="ignore"):
            results = call(function, x)
    except Exception:
        return None
    given = [result for result in results if result is not None]
    is_usable = all(each.shape == x.r.shape and np.isfinite(each).all() for each in given)
    return results if is_usable else None


def are_same(results, others):
    return all(
        one is None or np.allclose(one, other, atol=1e-6)
        for one, other in zip(results, others, strict=True)
    )


def shifted(column, rows):
    """Row t holds `column[t + rows]`, or 0 beyond the rollout."""
    padded = np.pad(column, [(STEPS, STEPS), (0, 0)])
    return padded[STEPS + rows : 2 * STEPS + rows]


def steps_of(kind, x):
    first, last = (np.arange(STEPS)[:, None] == t for t in (0, STEPS - 1))
    endings = {
        "an ending": x.terminated | x.truncated,
        "a termination": x.terminated,
        "a time limit": x.truncated & ~x.terminated,
    }
    plain = {
        "ordinary": ~endings["an ending"] & ~last,
        "terminated": x.terminated,
        "truncated": endings["a time limit"],
        "last": ~endings["an ending"] & last,
    }
    marks = {
        "": True,
        "first": first,
        "last": last,
        "with both flags": x.terminated & x.truncated,
        "before the last": shifted(last, 1),
        "first where the last is terminated": first & x.terminated[-1],
        "first where the last is truncated": first & x.truncated[-1],
        **{
            f"where the {place} is {name}": getattr(x, name)[row]
            for place, row in (("first", 0), ("last", -1))
            for name in ("terminated", "truncated")
        },
        **{f"before {name}": shifted(steps, 1) for name, steps in endings.items()},
        **{f"after {name}": shifted(steps, -1) for name, steps in endings.items()},
    }
    name, _, mark = kind.partition(", ")
    return plain[name] & marks[mark] if name in plain else plain["ordinary"] & marks[name]


def term_of(term, x, advantages):
    if term == "1":
        return 1.0
    if "×" in term:
        return np.prod([term_of(factor, x, advantages) for factor in term.split("×")], axis=0)
    if term.startswith("1/"):
        divisor = term_of(term[2:], x, advantages)
        return np.divide(1, divisor, out=0 * divisor, where=divisor != 0)
    if right := re.fullmatch(r"right (A|return)\[(.+)\]", term):
        rows = eval(right[2], {"t": np.arange(STEPS), "T": STEPS})
        return (x.right + x.v if right[1] == "return" else x.right)[rows % STEPS]
    if term == "V[t+1]":
        return np.vstack([x.v[1:], x.next[-1:]])
    name, from_t, row = re.fullmatch(r"(.+)\[(t?)(.*)\]", term).groups()
    column = {"r": x.r, "V": x.v, "V'": x.next, "A": advantages}[name]
    return shifted(column, int(row or 0)) if from_t else column[int(row)]


def total(weights, x, advantages):
    return sum(weight * term_of(term, x, advantages) for term, weight in weights.items())


def evaluated(formula, x, advantages):
    """Each step's number by the formula. The first marked kind that has a step decides it."""
    result = np.full(x.r.shape, np.nan)
    plain = ("ordinary", "terminated", "truncated", "last")
    for kind in sorted(formula, key=lambda kind: kind in plain):
        numbers = total(formula[kind], x, advantages)
        result = np.where(np.isnan(result) & steps_of(kind, x), numbers, result)
    return result


def reproduces(report, x, results):
    """Whether each of its numbers follows by the report's formula from its neighbours."""
    if report is None or report.formula is None:
        return False
    formula = dict(report.formula)
    advantages, returns = results
    for_returns = formula.pop("returns", {"A[t]": 1, "V[t]": 1})
    if "has T rows" in report.understood[0]:
        x = SimpleNamespace(**vars(x) | {"next": np.vstack([x.next[:-1], np.zeros(ENVS)])})
    if any("your return minus the value" in note for note in report.notes):
        advantages = (advantages if returns is None else returns) - x.v
    elif advantages is None:
        advantages, returns = returns, None
    if np.isnan(evaluated(formula, x, advantages)).any():
        return False
    is_rescaled = any(re.match("The .* (normalised|centred)", note) for note in report.notes)
    if is_rescaled or np.isclose(advantages.std(ddof=1), 1):
        advantages = unnormalised(advantages, formula, x)
    size = 1 + np.abs(advantages) + np.abs(shifted(advantages, 1))
    if not (np.abs(evaluated(formula, x, advantages) - advantages) < 1e-5 * size).all():
        return False
    return returns is None or np.allclose(returns, total(for_returns, x, advantages), atol=1e-4)


def unnormalised(advantages, formula, x):
    """With the scale and the shift that suit the formula best."""

    def misfit(numbers):
        return (evaluated(formula, x, numbers) - numbers).ravel()

    base = misfit(0 * advantages)
    changes = np.transpose([misfit(advantages) - base, misfit(0 * advantages + 1) - base])
    scale, shift = np.linalg.lstsq(changes, -base)[0]
    return scale * advantages + shift


def is_right_otherwise(module, function, x, original):
    """Whether a mutant that cannot run on its original's arguments is right on others."""
    if module is whole_episodes:
        results = results_of(call_extra_row, function, x)
    elif module is batch_first:
        results = results_of(
            call_batch_first, lambda *arrays: function(*(a[..., None] for a in arrays))[:, 0], x
        )
    elif module is keywords:
        results = results_of(call_one_column, function, x)
    else:
        return False
    return results is not None and are_same(results, original)


def outcomes(module, stride=1):
    """For each mutant: what became of it, the line that was changed, and its report."""
    function_in, call = SUBJECTS[module]
    x = inputs_for(module)
    original = results_of(call, function_in(module), x)
    x.right = original[0] if original[1] is None else original[1] - x.v
    for mutant, line in list(mutants(module))[::stride]:
        function = function_in(mutant)
        results = results_of(call, function, x)
        try:
            report = assert_gae(function, gamma=SETTINGS[0], lambda_=SETTINGS[1])
        except AssertionError as failure:
            report = failure.report
        if results is None:
            is_right = is_right_otherwise(module, function, x, original)
        else:
            is_right = are_same(results, original)
        if report and report.verdict == "match":
            outcome = "right" if is_right else "wrong, but passed"
        elif is_right:
            outcome = "right, but failed"
        elif results is None:
            outcome = "broken"
        else:
            outcome = "explained" if reproduces(report, x, results) else "unexplained"
        yield outcome, line, report


def share_explained(counts):
    return counts["explained"] / (counts["explained"] + counts["unexplained"])


@pytest.mark.slow
def test_no_wrong_mutant_passes_and_nearly_all_get_their_formula():
    found = [each for module in SUBJECTS for each in outcomes(module, STRIDE)]
    assert [(outcome, line) for outcome, line, _ in found if "but" in outcome] == []
    assert share_explained(Counter(outcome for outcome, *_ in found)) >= LEAST_SHARE


if __name__ == "__main__":
    counts = Counter()
    for subject in SUBJECTS:
        for outcome, line, report in outcomes(subject):
            counts[outcome] += 1
            if outcome not in ("right", "broken", "explained"):
                name = subject.__name__.rpartition(".")[2]
                print(f"{outcome}, {report and report.verdict}: {name}: {line}")
    print(f"{counts.total()} mutants: {dict(counts)}")
    print(f"Explained, of those that run and differ: {share_explained(counts):.1%}")
