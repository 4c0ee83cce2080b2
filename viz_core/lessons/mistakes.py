"""Offer the classic bugs in a lesson, and set their numbers beside the right ones."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from viz_core.algorithms.gae_mistakes import Mistake
from viz_core.figures.figure import Frame
from viz_core.settings import choice


def mistake_choice(mistakes: Mapping[str, Mistake]) -> Any:
    titles = {name: mistake.title for name, mistake in mistakes.items()}
    return choice("none", "Add a common mistake", {"none": "None", **titles})


def beside(frame: Frame, mistake: Mistake, wrong: str, right: str) -> Frame:
    return replace(
        frame, caption=f"A mistake: code that {mistake.does} has {wrong} here. Right is {right}."
    )


def unrevealed(frame: Frame, mistake: Mistake) -> Frame:
    caption = (
        f"Code that {mistake.does} gives the same numbers here: these steps, at these settings, "
        "cannot reveal it."
    )
    return replace(frame, caption=caption)
