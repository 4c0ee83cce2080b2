"""A user's rollout: what reading gives, and what diagnosing takes."""

from dataclasses import dataclass, field
from typing import NamedTuple

from viz_core.algorithms.gae import Rollout
from viz_core.algorithms.inputs import Flags, Floats, Ints
from viz_core.errors import Refusal

LONGEST_WINDOW = 100


class Guess(NamedTuple):
    """Something that reading could not settle, and the other way to read it."""

    other: str
    """Completes "Or ..."."""
    settled_by: str
    matters: tuple[str, ...]
    """The verdicts and the faults that the other reading could overturn."""


@dataclass(frozen=True)
class Recording:
    """A user's rollout as `(T, B)` arrays. Shorter environments are padded at the front."""

    rollout: Rollout
    """A next value that the file does not give is NaN."""
    numbers: dict[str, Floats]
    """Whichever values, results, discounts and log-probabilities the file has, by role."""
    present: Flags
    ambiguous: Flags
    """Endings that a lone `done` column leaves open: terminated, or a time limit."""
    cells: Ints
    """Where each of the file's rows lies in the flattened arrays."""
    labels: list[str]
    """What the file calls each environment, in natural order: 2 comes before 10."""
    offsets: Ints
    """For each environment, what turns a time in the arrays into the number of that step."""
    lines: Ints | None
    """Each cell's row in the file, if that is a table."""
    own_next_values: bool
    empty: set[str]
    """The columns that the file names, but leaves blank or NaN throughout."""
    notes: list[str] = field(default_factory=list)
    may_end: bool = False
    """The file does not say whether its last row ends an episode, so a bootstrap of 0 may be right."""
    settings: dict[str, float] = field(default_factory=dict)
    """Whichever of gamma, lambda and n the file carries. They count as given."""
    guesses: list[Guess] = field(default_factory=list)

    def given(
        self, gamma: float | None, lambda_: float | None, n: int | None
    ) -> tuple[float | None, float | None, int | None]:
        """The caller's settings, and the file's in place of those that the caller leaves out."""
        if n is None and "n" in self.settings:
            n = int(self.settings["n"])
        return (
            self.settings.get("gamma") if gamma is None else gamma,
            self.settings.get("lambda") if lambda_ is None else lambda_,
            n,
        )

    def step_of(self, t: int, env: int) -> int:
        return t + int(self.offsets[env])

    def steps(self, env: int) -> range:
        """The numbers of an environment's steps: the file's own t if that counts them."""
        first = int(self.present[:, env].argmax())
        return range(self.step_of(first, env), self.step_of(len(self.present), env))

    def place_of(self, cell: int) -> tuple[int, int]:
        """The time and the environment of a cell of the flattened arrays."""
        return divmod(int(cell), len(self.labels))

    def of_env(self, env: int) -> str:
        return f" of env {self.labels[env]}" if len(self.labels) > 1 else ""

    def where(self, t: int, env: int) -> str:
        row = "" if self.lines is None else f" (row {self.lines[t, env]})"
        return f"step {self.step_of(t, env)}{self.of_env(env)}{row}"

    def need(self, role: str) -> Floats:
        if role in self.empty:
            raise Refusal(
                f"The {role} column is there, but every cell of it is empty or NaN. Fill it in "
                "with your code's numbers. If your code gave NaN, look for a NaN among its inputs, "
                "or a division by 0."
            )
        if role not in self.numbers:
            raise Refusal(f"The {role} column is missing. {' '.join(self.notes)}")
        return self.numbers[role]
