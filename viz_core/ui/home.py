"""The home page: the loop, each lesson's card, the questions that they answer, and the glossary."""

from collections import defaultdict
from functools import cache
from html import escape
from urllib.parse import urlencode

import streamlit as st

from viz_core.lessons import registry
from viz_core.lessons.course import opening
from viz_core.lessons.declaration import ROAD_TO_PPO, Card, Lesson
from viz_core.ui.assets import base_path
from viz_core.ui.component import play
from viz_core.ui.glossary import show_glossary
from viz_core.ui.hero import show_hero
from viz_core.ui.visit import Visit


def show_home() -> None:
    visit = Visit("")
    visit.attend()
    base = base_path(st.context.url or "", "")
    groups: dict[str, list[Lesson]] = defaultdict(list)
    for lesson in registry.lessons().values():
        groups[lesson.card.group].append(lesson)
    with st.container(key="hero"):
        show_hero(groups[ROAD_TO_PPO], base)
    if visit.is_host:
        st.caption("This browser is the host's, so its work goes ahead of the queue.")
    for row, (heading, lessons) in enumerate(groups.items()):
        st.header(heading, anchor=False)
        with st.container(key=f"cards-{row}"):
            for number, lesson in enumerate(lessons, 1):
                _card(lesson, f"{number} · " if heading == ROAD_TO_PPO else "")
    st.header("Questions that learners ask", anchor="questions")
    st.html(_questions(base))
    show_glossary()
    visit.row("end", last={})


def _card(lesson: Lesson, number: str) -> None:
    card, path = lesson.card, lesson.path
    with st.container(border=True, key=f"card-{path}", height="stretch"):
        play(_picture(card), f"thumbnail-{path}", page="")
        params = dict(opening(lesson).params)
        st.page_link(f"pages/{path}.py", label=number + card.title, query_params=params)
        st.markdown(card.blurb)


@cache
def _picture(card: Card) -> bytes:
    return card.picture().json


def _questions(base: str) -> str:
    """As one piece of HTML, since an element for each link would slow every visit."""
    items = []
    for lesson, question in registry.questions():
        link = f"{base}/{lesson.path}?{urlencode(question.link)}"
        items.append(f'<li><a href="{escape(link)}">{escape(question.text)}</a></li>')
    return f'<ul class="questions">{"".join(items)}</ul>'
