import streamlit as st

from viz_core.lessons import home, questions
from viz_core.ui.player import play
from viz_core.ui.visit import Visit

visit = Visit("")
visit.attend()
with st.container(key="hero"):
    st.title("Rollout Lens", anchor=False)
    st.markdown(
        "See how reinforcement learning works. Every lesson shows one computation three ways: "
        "as a picture, as a formula with the numbers filled in, and as the real code."
    )
for heading, cards in home.PATHS.items():
    st.markdown(f"**{heading}**")
    for card, column in zip(cards, st.columns(4), strict=False):
        with column.container(border=True, key=f"card-{card.path}", height="stretch"):
            play(home.thumbnail(card).json, f"thumbnail-{card.path}", visit.path)
            st.page_link(f"pages/{card.path}.py", label=card.title)
            st.markdown(card.blurb)

st.header("Twelve questions that learners ask", anchor="questions")
columns = st.columns(2)
for number, question in enumerate(questions.QUESTIONS, 1):
    columns[number > len(questions.QUESTIONS) // 2].page_link(
        f"pages/{question.path}.py",
        label=question.text,
        icon=":material/arrow_forward:",
        query_params={**question.params, "question": str(number)},
    )
st.header("Glossary", anchor="glossary")
for table, column in zip((questions.ENDINGS, questions.SYMBOLS), st.columns(2), strict=True):
    column.markdown(table)
visit.row("end", last={})
