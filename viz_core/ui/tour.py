"""The guided tour's card. Each stop is a link, and so is its answer, so Back and reloads work."""

from collections.abc import Sequence

import orjson

from viz_core.lessons.tours import TOURS, Ask, Stop, is_right, read_guess
from viz_core.runs.settings import TrainSettings
from viz_core.settings import Settings
from viz_core.ui import link
from viz_core.ui.link import Change, Params
from viz_core.ui.markup import Node, button, tag
from viz_core.ui.player import Cue


def start(path: str) -> Node | None:
    return button("Tour", _go(path, 1), "tour", class_="quiet") if path in TOURS else None


def cue(path: str, params: Params) -> Cue | None:
    if not (current := _stop_of(path, params)):
        return None
    number, stop = current
    frame = stop.ask.frame if stop.ask and _is_answered(params) else stop.frame
    return Cue(f"tour {number} {frame}", frame, stop.term)


def card(path: str, params: Params, settings: Sequence[Settings], figure: bytes) -> Node | None:
    """Any change of setting drops the guess, so it is marked against the figure it was made on."""
    if not (current := _stop_of(path, params)):
        return None
    number, stop = current
    count = len(TOURS[path])
    said: list[Node | str] = [stop.text]
    back = button("Back", _go(path, max(number - 1, 1)), disabled=number == 1, data_key="back")
    onward = None
    if number < count:
        onward = button("Next", _go(path, number + 1), class_="primary", data_key="next")
    question = None
    if not all(_suits(stop, each) for each in settings):
        said = ["This stop is about other settings than those that you have now."]
        question = button("Put them back", _go(path, number), data_key="restore")
    elif stop.ask and (answer := _answer(stop.ask, figure)):
        if _is_answered(params):
            said = _marked(params["guess"], answer, stop.ask)
        else:
            question = _question(params.get("guess", ""))
            onward = tag("button", "Next", form="guess", class_="primary", data_key="next")
    end = button("End tour", link.update({"tour": None}), class_="quiet", data_key="end")
    words = tag("p", tag("b", f"{number} of {count} "), *said, aria_live="polite")
    return tag("div", words, question, back, onward, end, class_="tour")


def _stop_of(path: str, params: Params) -> tuple[int, Stop] | None:
    stops = TOURS.get(path, ())
    number = link.whole_number(params.get("tour", ""), 1, len(stops))
    return (number, stops[number - 1]) if number else None


def _suits(stop: Stop, settings: Settings) -> bool:
    own, _ = settings.from_link(stop.params)
    fixed = (name for name in settings.fields() if name not in stop.free)
    return all(settings.value(name) == own.value(name) for name in fixed)


def _go(path: str, number: int) -> Change:
    """A stop sets its own scene, but the training page's run stays, with its settings."""
    kept = ("run", "pace", *TrainSettings.fields()) if path == "train" else ()
    return link.replace({**TOURS[path][number - 1].params, "tour": number}, *kept)


def _is_answered(params: Params) -> bool:
    """An empty guess asks for the answer."""
    return "guess" in params and (not params["guess"] or read_guess(params["guess"]) is not None)


def _answer(ask: Ask, figure: bytes) -> str | None:
    """None if the student has changed the figure so much that the question no longer fits it."""
    try:
        return str(orjson.loads(figure)["frames"][ask.frame]["values"][ask.slot])
    except (LookupError, orjson.JSONDecodeError):
        return None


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
