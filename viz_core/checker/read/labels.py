"""What a file calls its environments."""

import re
import unicodedata

import numpy as np

from viz_core.algorithms.inputs import Ints
from viz_core.checker.read.columns import Columns
from viz_core.errors import Refusal


def environments(columns: Columns) -> tuple[list[str], Ints]:
    """The labels in natural order, and each row's place among them."""
    column = columns.arrays.get("env", np.zeros(columns.arrays["reward"].size)).ravel()
    found, first_rows, envs = np.unique(column, return_index=True, return_inverse=True)
    labels = [each if isinstance(each, str) else f"{each:.16g}" for each in found.tolist()]
    spelled: dict[str, str] = {}
    for env in np.argsort(first_rows) if len(labels) > 1 else ():
        label = labels[env]
        place = columns.place("env", (int(first_rows[env]),))
        if label in ("", "nan"):
            raise Refusal(f"{place} is empty or NaN.")
        earlier = spelled.setdefault(_plain(label), label)
        if earlier != label:
            raise Refusal(
                f"{place}: is {label!r} the same environment as {earlier!r}? Spell them alike, or "
                "give them clearly different labels."
            )
    order = sorted(range(len(labels)), key=lambda env: _natural(labels[env]))
    return [labels[env] for env in order], np.argsort(order)[envs]


def _plain(label: str) -> str:
    """Without what editing by hand tends to change: case, accents' encoding, a final . or .0."""
    return re.sub(r"\.0?$", "", unicodedata.normalize("NFKC", label).casefold())


def _natural(label: str) -> list[str | int]:
    """Text and numbers by turns, so that "env2" sorts before "env10"."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", label))]
