"""Declare a setting once; its check, error message, control, link and flag follow from that."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.fields import FieldInfo

from viz_core.errors import Refusal


@dataclass(frozen=True)
class Control:
    """How a setting is offered."""

    kind: Literal["slider", "number", "choice", "toggle", "line", "hidden"]
    label: str = ""
    help: str | None = None
    low: float = 0
    high: float = 0
    step: float = 1
    options: Mapping[Any, str] = field(default_factory=dict)
    most: float | None = None
    """How far past a slider's end a link may go."""

    @property
    def kind_of_number(self) -> type:
        return int if isinstance(self.step, int) else float

    @property
    def takes_fractions(self) -> bool:
        return self.kind in ("slider", "number") and self.kind_of_number is float

    def text(self, value: Any) -> str:
        """A value as it is typed, with all its digits and no more."""
        return f"{value:.10g}" if isinstance(value, float) else str(value)

    def notches(self) -> list[str]:
        """Each value that a slider can be dragged to, as its link has it."""
        count = round((self.high - self.low) / self.step) + 1
        return [self.text(round(self.low + i * self.step, 10)) for i in range(count)]

    def rule(self) -> str:
        if self.options:
            return "one of " + ", ".join(str(option) for option in self.options)
        if self.kind == "toggle":
            return "true or false"
        high = self.most or self.high
        if self.kind_of_number is int:
            return f"a whole number from {self.low:,} to {high:,}"
        return f"a number between {self.low:g} and {high:g}"


def _declare(default: Any, control: Control, **checks: Any) -> Any:
    info: Any = Field(default, **checks)
    info.metadata.append(control)
    return info


def slider(
    default: float,
    label: str,
    low: float,
    high: float,
    step: float = 1,
    help: str | None = None,
    most: float | None = None,
) -> Any:
    control = Control("slider", label, help, low, high, step, most=most)
    return _declare(default, control, ge=low, le=most or high)


def number(
    default: float | None,
    label: str,
    low: float,
    high: float,
    step: float = 1,
    help: str | None = None,
) -> Any:
    return _declare(default, Control("number", label, help, low, high, step), ge=low, le=high)


def choice(default: str, label: str, options: Mapping[str, str], help: str | None = None) -> Any:
    pattern = f"^({'|'.join(options)})$"
    return _declare(default, Control("choice", label, help, options=options), pattern=pattern)


def toggle(default: bool, label: str, help: str | None = None) -> Any:
    return _declare(default, Control("toggle", label, help))


def text(default: str, longest: int, help: str | None = None) -> Any:
    """A setting that has no control of its own, such as an edited table."""
    return _declare(default, Control("hidden", help=help), max_length=longest)


def line(default: str, label: str, help: str | None = None) -> Any:
    return _declare(default, Control("line", label, help), max_length=200)


def seed(default: int = 0) -> Any:
    return number(default, "Seed", 0, 2**32 - 1, help="The same seed gives the same numbers.")


def control_of(info: FieldInfo) -> Control:
    return next(item for item in info.metadata if isinstance(item, Control))


class Settings(BaseModel):
    """Checked, immutable and hashable. In links and files, `lambda_` is spelled `lambda`."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        alias_generator=lambda name: name.rstrip("_"),
        validate_by_name=True,
        serialize_by_alias=True,
    )

    @classmethod
    @cache
    def fields(cls) -> dict[str, FieldInfo]:
        return {name.rstrip("_"): info for name, info in cls.model_fields.items()}

    def value(self, name: str) -> Any:
        return getattr(self, name if name in type(self).model_fields else f"{name}_")

    @classmethod
    def from_link(cls, params: Mapping[str, Any]) -> tuple[Self, dict[str, str]]:
        """`salvage` for those of a link's parameters that are these settings, as people type."""
        given = {name: params[name] for name in cls.fields() if name in params}
        for name, value in given.items():
            if isinstance(value, str) and control_of(cls.fields()[name]).takes_fractions:
                given[name] = value.replace(",", ".").replace("−", "-")
        return cls.salvage(given)

    @classmethod
    def salvage(cls, given: Mapping[str, Any]) -> tuple[Self, dict[str, str]]:
        """The settings with defaults in place of bad values, and what was wrong with each."""
        given = {name.rstrip("_"): value for name, value in given.items()}
        try:
            return cls.model_validate(given), {}
        except ValidationError as error:
            problems = {str(item["loc"][0]): cls._explain(item) for item in error.errors()}
        good = {name: value for name, value in given.items() if name not in problems}
        return cls.model_validate(good), problems

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> Self:
        settings, problems = cls.salvage(given)
        if problems:
            raise Refusal("; ".join(problems.values()))
        return settings

    @classmethod
    def _explain(cls, error: Mapping[str, Any]) -> str:
        name = str(error["loc"][0])
        info = cls.fields().get(name)
        if info is None:
            return f"{name[:40]!r} is not a setting; the settings are {', '.join(cls.fields())}"
        control = control_of(info)
        if control.kind in ("hidden", "line"):
            return f"{name}: {error['msg'].lower()}"
        rule = control.rule()
        return f"{name} must be {rule}, not {str(error['input'])[:40]!r}"


def every_name(kind: type[Settings] = Settings) -> set[str]:
    """The names of all settings that have been declared."""
    return set(kind.fields()).union(*map(every_name, kind.__subclasses__()))
