"""Environments that lie end to end with no env column, as after `reshape(-1)`.

Within an episode, each next value is the next row's value. A seam is where that fails unflagged.
"""

import numpy as np

from viz_core.algorithms.inputs import Flags, Floats, Ints
from viz_core.checker.read.columns import LARGEST_NUMBER, Columns
from viz_core.checker.read.endings import endings
from viz_core.checker.read.recursion import fit, results_of, spread_over
from viz_core.checker.recording import Guess
from viz_core.errors import Refusal
from viz_core.numerals import counted

SHORTEST = 3
PLAIN = 0.02
"""A jump by this share of the values' size is no rounding error."""
ONE_ENVIRONMENT = Guess(
    "the rows are of one environment, whose critic changed where the values jump",
    "Add an env column.",
    ("fault", "mismatch"),
)


def separate_environments(columns: Columns) -> None:
    """Add the env column that the numbers imply, and drop the rows that TorchRL marks as unused."""
    arrays = columns.arrays
    length = len(arrays["reward"])
    count = arrays["reward"].size
    used = np.ones(count, bool)
    if "valid" in arrays and any(array.size != count for array in arrays.values()):
        columns.leave_aside("valid", "The arrays differ in size.")
    elif "valid" in arrays:
        used = arrays.pop("valid").ravel("F") != 0
        del columns.names["valid"]
    if "env" not in arrays:
        starts = np.zeros(count, bool)
        starts[1:] = used[1:] & ~used[:-1]
        if length == count:
            starts[_seams(columns, used) + 1] = True
        if starts.any() or not used.all():
            starts[length::length] = True
            _in_one_column(columns)
            arrays["env"] = starts.cumsum().astype(float).reshape(arrays["reward"].shape)
            columns.names["env"] = "env"
    if not used.all():
        _drop(columns, used)


def _in_one_column(columns: Columns) -> None:
    if columns.lines is None:
        columns.transposed = False
        for role, array in columns.arrays.items():
            columns.arrays[role] = array.reshape(-1, 1, order="F")


def _drop(columns: Columns, used: Flags) -> None:
    if not used.any():
        raise Refusal("Every step is marked as not valid.")
    _in_one_column(columns)
    columns.arrays.update({role: array[used] for role, array in columns.arrays.items()})
    if columns.lines is not None:
        columns.lines = columns.lines[used]
    columns.notes.append(f"Left out {counted(int((~used).sum()), 'step')} marked as not valid.")


def _seams(columns: Columns, used: Flags) -> Ints:
    """The last row of each environment but the last."""
    none = np.zeros(0, int)
    arrays = {role: array.ravel() for role, array in columns.arrays.items()}
    count = len(used)
    if "value" not in arrays or len(arrays.get("next_value", ())) != count:
        return none
    values = arrays["value"]
    following = arrays["next_value"][:-1]
    ending = endings(arrays, [])
    ended = (ending.terminated | ending.truncated)[:-1]
    known = ~ended & used[:-1] & used[1:] & (np.abs(following) <= LARGEST_NUMBER)
    if not (known & (following != values[1:])).any():
        return none
    gaps = np.abs(following - values[1:])
    jumps = ~(gaps <= _rounding(gaps, np.abs(values[1:]), known))
    if _flags_are_displaced(jumps, ended):
        return none
    jumps &= known
    # An unfilled cell is 0, or is far from any value.
    span = np.ptp(values)
    is_value = (np.abs(following - values.mean()) <= 3 * span) & (np.abs(following) > 1e-30)
    rows = np.flatnonzero(jumps & is_value)
    if not len(rows):
        return none
    plain = gaps[rows] > PLAIN * np.maximum(span, np.abs(following[rows]))
    ordinary = np.flatnonzero(known & ~jumps)
    stops = _stops(arrays, ordinary, rows)

    length = int(np.gcd.reduce(rows + 1, initial=count))
    if length >= SHORTEST and (plain | stops).any():
        seams = np.arange(length - 1, count - 1, length)
        judged = seams[known[seams]]
        cut = _stops(arrays, ordinary, judged)
        if (jumps[judged] | cut).mean() >= 0.75:
            if not cut.any():
                columns.guesses.append(ONE_ENVIRONMENT)
            columns.notes.append(
                f"The values jump every {length:,} rows with no flag, so the rows are read as "
                "environments end to end."
            )
            return seams
    if stops.any():
        columns.notes.append(
            "Where the values jump with no flag and your sums start afresh, the next row is read "
            "as another environment."
        )
    elif plain.any():
        place = columns.place("next_value", (int(rows[plain][0]),))
        columns.notes.append(
            f"{place} is not the next row's value, though no flag ends an episode there. If "
            "another environment begins, add an env column."
        )
    return rows[stops]


def _rounding(gaps: Floats, sizes: Floats, known: Flags) -> Floats:
    """Most rows continue, so their gaps show how the two columns differ by rounding alone."""
    rows = np.flatnonzero(known)
    rows = rows[spread_over(len(rows))]
    absolute = np.median(gaps[rows])
    relative = np.median(gaps[rows] / (sizes[rows] + 1e-30))
    return 20 * np.maximum(absolute, relative * sizes) + 1e-5 * (sizes + np.median(sizes[rows]))


def _flags_are_displaced(jumps: Flags, ended: Flags) -> bool:
    """Flags that stand a row off leave a jump beside each of them, and those are no seams."""
    return bool(ended.any()) and any(
        np.array_equal(this[1:], that[:-1]) for this, that in ((jumps, ended), (ended, jumps))
    )


def _stops(arrays: dict[str, Floats], ordinary: Ints, rows: Ints) -> Flags:
    """Which of these rows' results do not follow from the next row, as ordinary rows' do."""
    results = results_of(arrays)
    if results is None:
        return np.zeros(len(rows), bool)
    values = arrays["value"]

    def terms(t: Ints, bootstraps: Floats) -> list[Floats]:
        return [arrays["reward"][t], values[t], bootstraps, results[t + 1]]

    sample = ordinary[spread_over(len(ordinary))]
    usual = fit(results[sample], terms(sample, values[sample + 1]))
    if usual is None:
        return np.zeros(len(rows), bool)
    misses = [
        usual.misses(results[rows], terms(rows, bootstraps))
        for bootstraps in (arrays["next_value"][rows], values[rows + 1])
    ]
    return np.minimum(*misses) > 3 * usual.worst
