"""The way from a view to the next one in the course."""

from viz_core.lessons import course
from viz_core.lessons.declaration import ROAD_TO_PPO, Lesson
from viz_core.ui import link
from viz_core.ui.markup import Node, button, lesson_link, menu, tag


def above(lesson: Lesson, view: str) -> Node | None:
    """Beside the view's question. After a lesson's last view, it folds out the conclusion."""
    place = course.after(lesson, view)
    if not place or place.lesson is lesson:
        return _next_view(lesson, view)
    return menu("Finish the lesson", "arrow_forward", *_conclusion(lesson), look="quiet")


def below(lesson: Lesson, view: str) -> Node | None:
    """Under the figure, where a phone's reader ends."""
    place = course.after(lesson, view)
    if not place or place.lesson is lesson:
        return _next_view(lesson, view)
    return tag("div", *_conclusion(lesson), class_="conclusion")


def next_lesson(lesson: Lesson) -> Node | None:
    place = course.next_lesson(lesson)
    if not place:
        return None
    card = place.lesson.card
    label = "Next lesson" if card.group == ROAD_TO_PPO else "Optional"
    return lesson_link(f"{label}: {card.title}", place.lesson.path, place.params)


def _next_view(lesson: Lesson, view: str) -> Node | None:
    """The settings carry over, as they do from tab to tab."""
    place = course.after(lesson, view)
    if not place:
        return None
    change = link.update({**place.params, "tour": None})
    return button(f"Next: {place.view.title}", change, "arrow_forward", class_="quiet")


def _conclusion(lesson: Lesson) -> list[Node | None]:
    return [tag("p", lesson.conclusion), next_lesson(lesson)]
