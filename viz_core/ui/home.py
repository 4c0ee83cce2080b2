"""The home page: each lesson's card, the questions that the lessons answer, and the glossary."""

from collections import defaultdict
from functools import cache

import streamlit as st

from viz_core.lessons import registry
from viz_core.lessons.declaration import ROAD_TO_PPO, Card, Lesson
from viz_core.ui.component import play
from viz_core.ui.glossary import show_glossary
from viz_core.ui.visit import Visit

CARDS_ACROSS = 4


def show_home() -> None:
    visit = Visit("")
    visit.attend()
    with st.container(key="hero"):
        st.title("Rollout Lens", anchor=False)
        st.markdown(
            "See how reinforcement learning works. Every lesson shows one computation three ways: "
            "as a picture, as a formula with the numbers filled in, and as the real code."
        )
        if visit.is_host:
            st.caption("This browser is the host's, so its work goes ahead of the queue.")
    groups: dict[str, list[Lesson]] = defaultdict(list)
    for lesson in registry.lessons().values():
        groups[lesson.card.group].append(lesson)
    for heading, lessons in groups.items():
        st.markdown(f"**{heading}**")
        _cards(lessons, numbered=heading == ROAD_TO_PPO)
    _questions()
    show_glossary()
    visit.row("end", last={})


def _cards(lessons: list[Lesson], numbered: bool) -> None:
    for i, lesson in enumerate(lessons):
        if i % CARDS_ACROSS == 0:
            columns = st.columns(CARDS_ACROSS)
        card, path = lesson.card, lesson.path
        with columns[i % CARDS_ACROSS].container(border=True, key=f"card-{path}", height="stretch"):
            play(_picture(card), f"thumbnail-{path}", page="")
            title = f"{i + 1} · {card.title}" if numbered else card.title
            st.page_link(f"pages/{path}.py", label=title)
            st.markdown(card.blurb)


@cache
def _picture(card: Card) -> bytes:
    return card.picture().json


def _questions() -> None:
    st.header("Questions that learners ask", anchor="questions")
    questions = registry.questions()
    left, right = st.columns(2)
    for i, (lesson, question) in enumerate(questions):
        column = left if i < len(questions) / 2 else right
        column.page_link(
            f"pages/{lesson.path}.py",
            label=question.text,
            icon=":material/arrow_forward:",
            query_params=dict(question.link),
        )
