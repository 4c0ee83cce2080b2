"""The way from a view to the next one in the course."""

from viz_core.lessons import course
from viz_core.lessons.declaration import ROAD_TO_PPO, Lesson
from viz_core.ui import link
from viz_core.ui.markup import Node, button, lesson_link, menu, tag


def way_on(lesson: Lesson, view: str) -> Node | None:
    """After a lesson's last view, it folds out the conclusion. Before that, settings carry over."""
    place = course.after(lesson, view)
    if not place:
        return None
    if place.lesson is not lesson:
        conclusion = tag("p", lesson.conclusion, class_="conclusion"), next_lesson(lesson)
        return menu("Finish the lesson", "arrow_forward", *conclusion, look="quiet")
    change = link.update({**place.params, "tour": None})
    return button(f"Next: {place.view.title}", change, "arrow_forward", class_="quiet")


def next_lesson(lesson: Lesson) -> Node | None:
    place = course.next_lesson(lesson)
    if not place:
        return None
    card = place.lesson.card
    label = "Next lesson" if card.group == ROAD_TO_PPO else "Optional"
    return lesson_link(f"{label}: {card.title}", place.lesson.path, place.params)
