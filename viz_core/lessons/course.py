"""The course: every view of every lesson, in order, each leading to the next."""

from functools import cache
from typing import NamedTuple

from viz_core.lessons.declaration import Lesson, Params, Tab
from viz_core.lessons.registry import lessons


class Place(NamedTuple):
    lesson: Lesson
    name: str
    """The view's name in links."""

    @property
    def view(self) -> Tab:
        return self.lesson.views[self.name]

    @property
    def params(self) -> Params:
        """The link with which the course opens it."""
        return {"view": self.name, **self.view.first_look}


@cache
def course() -> list[Place]:
    return [Place(lesson, name) for lesson in lessons().values() for name in lesson.views]


def after(lesson: Lesson, view: str) -> Place | None:
    """None at the end of the course."""
    here = [(place.lesson.path, place.name) for place in course()].index((lesson.path, view))
    return next(iter(course()[here + 1 :]), None)


def next_lesson(lesson: Lesson) -> Place | None:
    return after(lesson, list(lesson.views)[-1])


def opening(lesson: Lesson) -> Place:
    return Place(lesson, lesson.view_in({}))
