"""The guided tour's card. Each stop is a link, and so is its answer, so Back and reloads work."""

from collections.abc import Sequence

import orjson

from viz_core.figures.figure import Cue
from viz_core.lessons.declaration import Ask, Lesson, Params, Stop
from viz_core.lessons.guesses import is_right, read_guess
from viz_core.settings import Settings
from viz_core.ui import link
from viz_core.ui.link import Change
from viz_core.ui.markup import Node, button, tag
from viz_core.ui.onward import next_lesson


def start(lesson: Lesson) -> Node | None:
    return button("Tour", _go(lesson, 1), "tour", class_="quiet") if lesson.tour else None


def cue(lesson: Lesson, params: Params) -> Cue | None:
    if not (current := _stop_of(lesson, params)):
        return None
    number, stop = current
    frame = stop.ask.frame if stop.ask and _is_answered(params) else stop.frame
    return Cue(f"tour {number} {frame}", frame, stop.term)


def card(
    lesson: Lesson, params: Params, settings: Sequence[Settings], figure: bytes
) -> Node | None:
    """Any change of setting drops the guess, so it is marked against the figure it was made on."""
    if not (current := _stop_of(lesson, params)):
        return None
    number, stop = current
    count = len(lesson.tour)
    said: list[Node | str] = [stop.text]
    back = button("Back", _go(lesson, max(number - 1, 1)), disabled=number == 1, data_key="back")
    onward = next_lesson(lesson)
    if number < count:
        onward = button("Next", _go(lesson, number + 1), class_="primary", data_key="next")
    question = None
    if not all(_suits(stop, each) for each in settings):
        said = ["This stop is about other settings than those that you have now."]
        question = button("Put them back", _go(lesson, number), data_key="restore")
    elif stop.ask and (answer := _answer(stop.ask, figure)):
        if _is_answered(params):
            said = _marked(params["guess"], answer, stop.ask)
        else:
            question = _question(params.get("guess", ""))
            onward = tag("button", "Next", form="guess", class_="primary", data_key="next")
    end = button("End tour", link.update({"tour": None}), class_="quiet", data_key="end")
    words = tag("p", tag("b", f"{number} of {count} "), *said, aria_live="polite")
    return tag("div", words, question, back, onward, end, class_="tour")


def _stop_of(lesson: Lesson, params: Params) -> tuple[int, Stop] | None:
    stops = lesson.tour
    number = link.whole_number(params.get("tour", ""), 1, len(stops))
    return (number, stops[number - 1]) if number else None


def _suits(stop: Stop, settings: Settings) -> bool:
    own, _ = settings.from_link(stop.params)
    fixed = (name for name in settings.fields() if name not in stop.free)
    return all(settings.value(name) == own.value(name) for name in fixed)


def _go(lesson: Lesson, number: int) -> Change:
    return link.replace({**lesson.tour[number - 1].params, "tour": number}, *lesson.kept_on_tour)


def _is_answered(params: Params) -> bool:
    """An empty guess asks for the answer."""
    return "guess" in params and (not params["guess"] or read_guess(params["guess"]) is not None)


def _answer(ask: Ask, figure: bytes) -> str | None:
    """None if the student has changed the figure so much that the question no longer fits it."""
    frames = orjson.loads(figure)["frames"] if figure else []
    named = (frame for frame in frames if frame["name"] == ask.frame)
    return next((frame["values"].get(ask.slot) for frame in named), None)


def _question(unreadable: str) -> Node:
    """Enter and Next both mark the guess, so no question is passed without its answer."""
    hint = f"{unreadable[:12]!r} is not a number" if unreadable else "Predict, then Enter"
    box = tag("input", type="text", name="guess", placeholder=hint, aria_label="Your prediction")
    return tag(
        "form", box, id="guess", autocomplete="off", data_link=link.update({}), data_key=hint
    )


def _marked(guess: str, answer: str, ask: Ask) -> list[Node | str]:
    verdict = "It is"
    if guess:
        verdict = "Right: it is" if is_right(guess, answer) else "Not quite: it is"
    return [tag("b", f"{verdict} {answer}."), f" {ask.why}"]
