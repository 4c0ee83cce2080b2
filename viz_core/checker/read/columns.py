"""The columns of a rollout, the names that people give them, and the limits on a file."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy.typing import NDArray

from viz_core.checker.recording import Guess
from viz_core.errors import Refusal

_SYNONYMS = {
    "reward": "r rew rwd rt nextreward",
    "value": "v val vt vs vst vpred valuepred statevalue valueestimate criticvalue vfpred",
    "next_value": "nextval nextv vnext valuenext valuesnext vtp1 vst1 nextstatevalue nextvaluepred "
    "lastvalue lastval bootstrapvalue",
    "terminated": "term terminal termination isterminal isterminated nextterminated dw",
    "truncated": "trunc truncation timeout timelimit timelimittruncated istruncated nexttruncated",
    "done": "isdone ended episodeend",
    "next_done": "lastdone",
    "either": "trajflag",
    "not_done": "mask nonterminal",
    "not_truncated": "badmask",
    "valid": "shiftedvalid",
    "episode_start": "isfirst first start firststep",
    "advantage": "adv advs gae gaeadvantage advantageestimate",
    "return": "ret valuetarget vtarget lambdareturn tdlambdareturn",
    "env": "envid envidx envindex environment worker",
    "t": "step timestep time",
    "nstep_return": "nstepreward nstep",
    "discount": "nstepdiscount bootstrapdiscount",
    "old_log_prob": "oldlogp logpold logprobold oldactionlogprob logprob logp actionlogprob "
    "actionlogp samplelogprob",
    "recomputed_log_prob": "recomputedlogp logprobrecomputed logprecomputed",
    "gamma": "discountfactor",
    "lambda": "lam lmbda gaelambda",
    "n": "",
}
_ROLES = {
    spelling: role
    for role, others in _SYNONYMS.items()
    for name in (role.replace("_", ""), *others.split())
    for spelling in (name, f"{name}s")
    if name != "valid"  # only TorchRL's name says what it means
} | {"steps": "t", "ts": "t"}
FLAGS = ("terminated", "truncated", "done", "next_done", "either", "not_done", "episode_start")
SETTINGS = ("gamma", "lambda", "n")
LOG_PROBS = ("old_log_prob", "recomputed_log_prob")
AFTER_LAST = ("next_value", "next_done")
"""These may hold only what comes after the last row."""
OPTIONAL = ("return", "not_truncated", "valid", *LOG_PROBS, *SETTINGS)
"""These names often mean something else, so such a column is left aside rather than refused."""
_NEEDS = {"return": "value", "n": "nstep_return", "old_log_prob": "recomputed_log_prob"}
_GREEK = {"γ": "gamma", "λ": "lambda"}
LARGEST_NUMBER = 1e30


class Limits(NamedTuple):
    rows: int
    file_bytes: int
    unpacked_bytes: int


COMMAND_LIMITS = Limits(2_000_000, 400_000_000, 800_000_000)


@dataclass
class Columns:
    """What a file holds, by role, before any meaning is given to it."""

    arrays: dict[str, NDArray[Any]]
    names: dict[str, str]
    """What the file calls each role."""
    lines: NDArray[Any] | None = None
    """For a table, the row of the file that each entry came from."""
    notes: list[str] = field(default_factory=list)
    settings: dict[str, float] = field(default_factory=dict)
    guesses: list[Guess] = field(default_factory=list)
    transposed: bool = False
    """The file has time along its second axis."""

    def place(self, role: str, index: tuple[int, ...]) -> str:
        name = self.names[role][:40]
        if self.lines is None:
            index = index[::-1] if self.transposed else index
            return f"{name}[{', '.join(map(str, index))}]"
        return f"Column {name!r}, row {self.lines[index[0]]}"

    def leave_aside(self, role: str, reason: str) -> None:
        self.arrays.pop(role, None)
        self.notes.append(f"{self.names.pop(role)[:40]!r} is left aside. {reason}")

    @contextmanager
    def reading(self, role: str) -> Iterator[None]:
        """What is wrong with an optional column costs only that column."""
        try:
            yield
        except Refusal as refusal:
            if role not in OPTIONAL:
                raise
            self.leave_aside(role, f"{str(refusal).removesuffix('.')}.")


def plain_name(name: object) -> str:
    """Without case, punctuation, or a `_buf`, `b_` or `mb_` from the code that it came from."""
    return re.sub(r"^m?b_|_buf(fer)?$|[^a-z0-9]", "", str(name).strip().lower())


def role_of(name: object) -> str | None:
    return _ROLES.get(plain_name(name)) or _GREEK.get(str(name).strip())


def assign(names: Iterable[str]) -> Columns:
    """Columns that know the name that plays each role, and hold no arrays yet."""
    found: dict[str, list[str]] = {}
    for name in names:
        if role := role_of(name):
            found.setdefault(role, []).append(name)
    values = found.get("value", [])
    if len(values) == 2 and "next_value" not in found:
        _tell_next_value(found, *sorted(values, key=len))
    columns = Columns({}, {})
    for role, rivals in found.items():
        if _NEEDS.get(role, role) not in found:
            continue
        first, *others = _foremost(role, rivals) or rivals
        if not others:
            columns.names[role] = first
            continue
        clash = f"Columns {first[:40]!r} and {others[0][:40]!r} could both be the {role}"
        if role not in OPTIONAL:
            raise Refusal(f"{clash}. Remove or rename one.")
        columns.notes.append(f"{clash}, so neither is used.")
    return columns


def _tell_next_value(found: dict[str, list[str]], shorter: str, longer: str) -> None:
    """Tianshou's v_s_ beside its v_s, or V' beside V."""
    if any(longer.replace(mark, "", 1) == shorter for mark in "'′") or longer == f"{shorter}_":
        found |= {"value": [shorter], "next_value": [longer]}


def _foremost(role: str, rivals: list[str]) -> list[str]:
    if role == "t":
        return [name for name in rivals if plain_name(name) == "t"]
    if role == "old_log_prob":
        return [name for name in rivals if "old" in plain_name(name)]
    # TorchRL's `next` entries outrank those at its root.
    return [name for name in rivals if plain_name(name).startswith("next")]


def refuse_rows(count: int, limits: Limits) -> None:
    if count > limits.rows:
        raise Refusal(f"The rollout has more than {limits.rows:,} rows, which is the limit here.")
