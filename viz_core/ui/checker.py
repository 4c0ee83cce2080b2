"""The checker's page. An upload goes to a worker and back, and into no shared cache."""

import hashlib
from functools import partial

import streamlit as st

from viz_core.errors import Refusal
from viz_core.lessons import review
from viz_core.rollouts import probe
from viz_core.rollouts.check_nstep import LONGEST_WINDOW
from viz_core.rollouts.columns import Limits
from viz_core.rollouts.reading import refuse_size
from viz_core.rollouts.report import Report
from viz_core.settings import Settings, choice, number
from viz_core.ui import text
from viz_core.ui.controls import control
from viz_core.ui.lab import lab, visitor
from viz_core.ui.page import Page


class CheckSettings(Settings):
    example: str = choice("limit", "Or try an example", review.EXAMPLES)
    gamma: float | None = number(None, "γ", 0, 1, 0.01, "Leave it empty to have it recovered.")
    lambda_: float | None = number(None, "λ", 0, 1, 0.01, "Leave it empty to have it recovered.")
    n: int | None = number(None, "n", 1, LONGEST_WINDOW, help="For n-step tuples.")


def _chose(source: str) -> None:
    """The latest thing that the visitor handed over is what gets checked."""
    given = st.session_state[source]
    data = given.encode() if isinstance(given, str) else given and given.getvalue()
    st.session_state["rollout"] = data or None
    st.session_state.pop("opened-at", None)


def _bring(page: Page, settings: CheckSettings) -> bytes:
    host = lab().host
    st.file_uploader(
        "Your rollout: CSV, TSV, xlsx or NPZ",
        key="upload",
        on_change=_chose,
        args=("upload",),
        max_upload_size=host.max_upload_mb,
    )
    hint = "reward,value,next_value,terminated,truncated,advantage"
    st.text_area(
        "Or paste it", key="pasted", placeholder=hint, height=80, on_change=_chose, args=("pasted",)
    )
    own: bytes | None = st.session_state.get("rollout")

    def tried() -> None:
        st.session_state["rollout"] = None
        st.session_state.pop("opened-at", None)
        page.link.replace({"example": st.session_state["example"]})

    st.session_state["example"] = None if own else settings.example
    st.pills(
        "Or try an example",
        review.EXAMPLES,
        format_func=review.EXAMPLES.__getitem__,
        key="example",
        on_change=tried,
        wrap=True,
    )
    with st.container(horizontal=True):
        for name in ("gamma", "lambda", "n"):
            control(settings, name, placeholder="recover", width=105)
    blank = probe.as_csv(
        probe.probe() | {"advantage": [float("nan")] * len(probe.probe()["reward"])}
    )
    st.download_button(
        "Download the probe rollout",
        blank,
        "probe.csv",
        "text/csv",
        on_click="ignore",
        icon=":material/download:",
        help=(
            "Every known fault shows on it. Fill in the advantage column with your code, and "
            "upload it."
        ),
    )
    return own or review.example(settings.example)


def _verdict(report: Report) -> None:
    box = {"match": st.success, "fault": st.error, "mismatch": st.warning}[report.verdict]
    box(f"**{text.plain(report.headline)}**")
    for finding in report.findings:
        st.markdown(
            f"{text.plain(str(finding))}  \n**Fix:** {text.plain(finding.fix)} `{finding.id}`"
        )
    if remarks := report.remarks():
        st.markdown("\n".join(f"- {text.plain(remark)}" for remark in remarks))


def _open_in_lessons(result: review.Review) -> None:
    def moved() -> None:
        st.session_state["opened-at"] = (
            st.session_state.get("open-env", 0),
            st.session_state["open-step"],
        )

    st.session_state["open-env"], st.session_state["open-step"] = result.env, result.step
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if result.shape[1] > 1:
            st.number_input(
                "Environment", 0, result.shape[1] - 1, key="open-env", on_change=moved, width=130
            )
        st.number_input("Step", 0, result.shape[0] - 1, key="open-step", on_change=moved, width=130)
        for path, params in result.links.items():
            label = f"Open it in the {'GAE' if path == 'gae' else 'n-step'} player"
            st.page_link(
                f"pages/{path}.py",
                label=label,
                icon=":material/arrow_forward:",
                query_params=params,
            )


def view(page: Page) -> None:
    settings, host = page.read(CheckSettings), lab().host
    left, right = st.container(key="checker").columns([3, 7], gap="medium")
    with left:
        data = _bring(page, settings)
    limits = Limits(
        host.max_upload_rows, host.max_upload_mb * 10**6, 4 * host.max_upload_mb * 10**6
    )
    asked = limits, settings.gamma, settings.lambda_, settings.n, st.session_state.get("opened-at")
    key = hashlib.sha256(data).digest(), asked, st.session_state.get("rollout") and visitor()
    with right.container():
        try:
            refuse_size(len(data), limits)
            (result,) = page.gathered("Checking…", key, [partial(review.review, data, *asked)])
        except Refusal as error:
            text.error(error)
            return
        if result.report:
            _verdict(result.report)
        else:
            st.info(
                "There is no advantage or nstep_return column to check, but the players can show "
                "it."
            )
        if result.figure:
            page.show(result.figure)
        _open_in_lessons(result)
        st.caption(f"How it was read: {text.plain(' '.join(result.understood))}")
