"""Every lesson: each folder here whose lesson.py declares a `LESSON`."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from urllib.parse import urlencode

from viz_core.lessons.declaration import Lesson, Question, Tab


@cache
def lessons() -> Mapping[str, Lesson]:
    """By path, in their order."""
    folders = (file.parent.name for file in Path(__file__).parent.glob("*/lesson.py"))
    found = [import_module(f"{__package__}.{folder}.lesson").LESSON for folder in folders]
    return {lesson.path: lesson for lesson in sorted(found, key=lambda lesson: lesson.place)}


def questions() -> list[tuple[Lesson, Question]]:
    asked = [(lesson, question) for lesson in lessons().values() for question in lesson.questions]
    return sorted(asked, key=lambda pair: pair[1].number)


def links() -> dict[str, Tab]:
    """A link to every view, and to each of its examples."""
    return {
        f"/{lesson.path}?{urlencode({**lesson.link_to(name), **example})}".rstrip("?"): view
        for lesson in lessons().values()
        for name, view in lesson.views.items()
        for example in ({}, *view.examples)
    }
