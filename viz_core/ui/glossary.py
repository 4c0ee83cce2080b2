"""The glossary at the foot of the home page."""

from functools import cache
from html import escape
from itertools import groupby

import streamlit as st

from viz_core.lessons import glossary


def show_glossary() -> None:
    st.header("Glossary", anchor="glossary")
    st.markdown("In a lesson, point at a term or a symbol, or tap it, to see what it means.")
    fold = st.expander("Every term and symbol", key="terms", on_change="rerun")
    if fold.open:  # they are sent only when it is opened
        fold.html(_every_term())
    st.markdown(glossary.ENDINGS)


@cache
def _every_term() -> str:
    parts = []
    for topic, terms in groupby(glossary.terms(), lambda term: term.topic):
        entries = (f"<p><b>{escape(term.title)}</b> {escape(term.means)}</p>" for term in terms)
        parts.append(f'<h3>{topic}</h3><div class="lens-terms">{"".join(entries)}</div>')
    return "".join(parts)
