"""The glossary at the foot of the home page."""

import streamlit as st

from viz_core.lessons import glossary


def show_glossary() -> None:
    st.header("Glossary", anchor="glossary")
    for table, column in zip((glossary.ENDINGS, glossary.SYMBOLS), st.columns(2), strict=True):
        column.markdown(table)
