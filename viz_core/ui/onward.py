"""The way from a view to the next one in the course."""

from viz_core.lessons import course
from viz_core.lessons.declaration import Lesson
from viz_core.ui import link
from viz_core.ui.markup import Node, button, lesson_link


def next_view(lesson: Lesson, view: str) -> Node | None:
    """Within a lesson the settings carry over, as they do from tab to tab."""
    place = course.after(lesson, view)
    if not place or place.lesson is not lesson:
        return next_lesson(lesson)
    change = link.update({**place.params, "tour": None})
    return button(f"Next: {place.view.title}", change, "arrow_forward", class_="quiet")


def next_lesson(lesson: Lesson) -> Node | None:
    place = course.next_lesson(lesson)
    if not place:
        return None
    return lesson_link(f"Next lesson: {place.lesson.card.title}", place.lesson.path, place.params)
