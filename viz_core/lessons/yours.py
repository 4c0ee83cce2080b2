"""Some steps of a visitor's rollout with their own results, as a link carries them to a player.

The steps, the settings and the results travel as one parcel. So the results can be shown exactly
while the player is on those steps at those settings, whatever else is done to the link.
"""

from functools import lru_cache
from typing import Annotated, Any, ClassVar, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from viz_core.errors import Refusal
from viz_core.figures.table import MOST_STEPS, Row, Table, compressed, unpacked

Result = Annotated[float, Field(ge=-1e36, le=1e36)] | None
"""None where there is no number. The player's single precision holds no larger one."""
Share = Annotated[float, Field(ge=0, le=1)]
StepNumber = Annotated[int, Field(ge=0, le=2 * 10**9)]
PerStep = Field(max_length=MOST_STEPS)
DAMAGED = "The rollout in the link is damaged. Open it from the checker again, or pick an example."


class Notice(NamedTuple):
    """What the page says above the player."""

    title: str
    words: str
    way_back: dict[str, Any] | None = None
    """The change to the link that shows the visitor's results again."""


class Yours(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")
    TABLE: ClassVar[Table]

    table: str
    first: StepNumber
    of_env: str = Field("", max_length=60)
    gamma: Share
    recovered: bool = False
    """A setting was not given, but read from the numbers."""
    goes_on: bool = False
    """The table ends in the middle of an episode, of which the rollout has more."""

    @property
    def settings(self) -> dict[str, float]:
        """Those that the results belong to, by their names in a link."""
        return {"first": self.first, "gamma": self.gamma}

    @property
    def columns(self) -> list[list[Any]]:
        """The results. All have an entry for each step, or all are empty."""
        return []

    @property
    def rows(self) -> list[Row]:
        return self.TABLE.decode(self.table, self.first)

    @property
    def last(self) -> int:
        return self.first + len(self.rows) - 1

    def with_source(self, at: str) -> str:
        """`at` words the parcel's settings."""
        return f"{at}, as read from your numbers" if self.recovered else at

    def link(self) -> dict[str, str]:
        parcel = compressed(self.model_dump_json(exclude_defaults=True))
        return {name: str(value) for name, value in self.settings.items()} | {"yours": parcel}

    @classmethod
    @lru_cache(64)
    def read(cls, parcel: str) -> Self:
        try:
            yours = cls.model_validate_json(unpacked(parcel))
            length = len(yours.rows)
        except (Refusal, ValidationError):
            raise Refusal(DAMAGED) from None
        if {len(column) for column in yours.columns} not in ({0}, {length}):
            raise Refusal(DAMAGED)
        return yours

    @classmethod
    def shown(cls, settings: Any) -> Self | None:
        """The link's parcel, unless the player has been moved to other steps or settings."""
        if not settings.yours or settings.data or settings.mistake != "none":
            return None
        yours = cls.read(settings.yours)
        same = all(settings.value(name) == value for name, value in yours.settings.items())
        return yours if same else None

    def notice(self, settings: Any, at: str, shown: list[str], hidden: list[str]) -> Notice:
        """`at` words the parcel's settings. The sentences of `shown` or of `hidden` are said."""
        steps = f"steps {self.first} to {self.last}{self.of_env}"
        if self.shown(settings):
            return Notice(f"Your rollout, {steps}.", " ".join(shown))
        way_back = {"data": None, "mistake": None, **self.settings}
        if not any(self.columns):
            title = "This is no longer your rollout as you brought it."
            return Notice(title, " ".join(hidden), way_back)
        reason = f"They belong to your own {steps}, at {at}, with no mistake added."
        return Notice("Your numbers are put away.", " ".join([reason, *hidden]), way_back)
