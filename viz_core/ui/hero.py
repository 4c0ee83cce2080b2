"""The top of the home page: the title, the way in, and the loop, whose pictures web/loop.js draws."""

from functools import cache
from urllib.parse import urlencode

from viz_core.lessons.course import opening
from viz_core.lessons.declaration import Lesson
from viz_core.lessons.home.loop import AGAIN, PARTS, Part, untrained_loop
from viz_core.lessons.registry import lessons
from viz_core.ui.component import mount
from viz_core.ui.markup import Node, icon, tag


def show_hero(road: list[Lesson], base: str) -> None:
    """`road` has the numbered lessons, and `base` is the app's path."""
    parts = [_part(part, road, base) for part in PARTS]
    nodes = [_heading(road, base), tag("div", *parts, _way_back(), class_="loop")]
    mount("loop", "loop", "", {"nodes": nodes}, _still())


@cache
def _still() -> bytes:
    return untrained_loop().json


def _link(lesson: Lesson, base: str) -> str:
    return f"{base}/{lesson.path}?{urlencode(opening(lesson).params)}"


def _heading(road: list[Lesson], base: str) -> Node:
    lede = tag(
        "p",
        "See how reinforcement learning works. Here ",
        tag("b", "proximal policy optimisation (PPO)"),
        " teaches an agent to balance a pole, by going round one loop.",
    )
    start = tag("a", "Start the course", icon("arrow_forward"), href=_link(road[0], base))
    length = tag("small", f"{len(road)} lessons, in about an hour")
    return tag(
        "header",
        tag("div", tag("h1", "Rollout Lens"), lede),
        tag("div", start, length, class_="start"),
    )


def _part(part: Part, road: list[Lesson], base: str) -> Node:
    lesson = lessons()[part.lesson]
    number = tag("small", f"Lesson {road.index(lesson) + 1}")
    return tag(
        "section",
        tag("h2", tag("a", tag("span", part.title), number, href=_link(lesson, base))),
        tag("div", class_="lens-stage", data_picture=part.name, data_title=part.picture),
        tag("p", part.sentence),
    )


def _way_back() -> Node:
    """The arrow round to the start. The browser adds a button for each round."""
    rounds = tag("div", class_="rounds", role="group", aria_label="Rounds of the loop")
    return tag("div", tag("p", AGAIN), rounds, class_="again")
