"""The checker's page. The link says which rollout it is about: an example, or one handed over."""

from functools import partial

import streamlit as st

from viz_core.checker.read.columns import Limits
from viz_core.checker.read.reading import refuse_size
from viz_core.checker.recording import Recording
from viz_core.checker.report import Report
from viz_core.errors import Refusal
from viz_core.lessons.check import review, stages
from viz_core.lessons.check.settings import CheckSettings
from viz_core.lessons.check.stages import Excerpt, Upload
from viz_core.settings import Control
from viz_core.ui import controls, link, text, uploads, verdict
from viz_core.ui.lab import lab
from viz_core.ui.markup import Node, button, file_picker, icon, lesson_link, tag
from viz_core.ui.page import Page
from viz_core.ui.waiting import Waiter

LONGEST_SHOWN_TEXT = 100_000
"""A pasted text up to this size is put back in its box after a reload or Back."""
NEAREST_LABELS = 4096
"""So many environments on either side of the open one can be chosen."""
NOTHING_TO_CHECK = (
    "There is no advantage, return or nstep_return column to check, but the players can show it."
)
LEAST_SECONDS = 0.01
BYTES_READ_A_SECOND = 8e6
STEPS_JUDGED_A_SECOND = 1e6


def view(page: Page) -> None:
    settings = page.read(CheckSettings)
    upload = uploads.find(page.visitor, page.params.get("file", ""))
    left, right = st.container(key="checker").columns([3, 7], gap="medium")
    with left:
        page.row("bring", *_ways_to_bring(settings, upload, "file" not in page.params))
    with right.container(key="verdict"):
        if "file" not in page.params:
            _judge(page, settings, _example(settings.example), settings.example)
        elif upload:
            _judge(page, settings, upload, (page.visitor, page.params["file"]))
        else:
            st.info(stages.NOT_HERE)


def prepare(waiter: Waiter) -> None:
    for name in review.EXAMPLES:
        _checked(waiter, CheckSettings(), _example(name), name, None)


def _example(name: str) -> Upload:
    return Upload(f"Example: {review.EXAMPLES[name]}", review.example(name))


def _ways_to_bring(settings: CheckSettings, given: Upload | None, on_example: bool) -> list[Node]:
    most_mb = lab().host.max_upload_mb
    upload = f"Choose or drop your rollout: CSV, TSV, xlsx or NPZ, up to {most_mb} MB"
    hint = "reward,value,next_value,terminated,truncated,advantage"
    data = given.data if given and given.name == uploads.PASTED else None
    pasted = data.decode(errors="replace") if data and len(data) <= LONGEST_SHOWN_TEXT else None
    paste = tag(
        "textarea", value=pasted, placeholder=hint, data_act="check", data_most=most_mb * 10**6
    )
    examples = (
        button(
            title,
            link.replace({"example": name}),
            aria_pressed=link.spelled(on_example and name == settings.example),
        )
        for name, title in review.EXAMPLES.items()
    )
    probe = tag(
        "a",
        icon("download"),
        "Download the probe rollout",
        href="lens-file/probe.csv",
        download="probe.csv",
        title="Every known fault shows on it. Fill in its advantage column with your code.",
    )
    boxes = (controls.setting(settings, name) for name in ("gamma", "lambda", "n"))
    return [
        file_picker(upload, "check", most_mb, data_reveal=True),
        tag("label", tag("span", "Or paste it"), paste),
        tag(
            "fieldset",
            tag("legend", "Or try an example"),
            *examples,
            class_="pills",
            data_reveal=True,
        ),
        tag("fieldset", tag("legend", "Your settings; empty ones are recovered"), *boxes),
        probe,
    ]


def _judge(page: Page, settings: CheckSettings, rollout: Upload, key: object) -> None:
    """Whatever is said stands in one box with the rollout's name, so the two cannot part."""
    env, step = page.whole("env", 0, 10**7), page.whole("at", 0, 10**10)
    at = None if env is None or step is None else (env, step)
    name = f"**{text.plain(rollout.name)}**  \n"
    try:
        recording, excerpt, result = _checked(page, settings, rollout, key, at)
    except Refusal as refusal:
        st.error(name + text.plain(str(refusal)))
        return
    if report := excerpt.report:
        _headline(name, report)
        page.row("explanation", *verdict.explanation(report))
    else:
        st.info(name + text.plain(NOTHING_TO_CHECK))
    page.row("onward", *_onward(recording, excerpt, result))
    if result.figure:
        page.show(result.figure)
    page.row("remarks", verdict.small_print(report, recording.notes))


def _checked(
    waiter: Waiter,
    settings: CheckSettings,
    rollout: Upload,
    key: object,
    at: tuple[int, int] | None,
) -> tuple[Recording, Excerpt, review.Review]:
    """Each stage is remembered, so a change repeats only those that depend on it."""
    given = settings.gamma, settings.lambda_, settings.n
    recording = _read(waiter, rollout, key)
    judge = partial(stages.judge, recording, *given)
    seconds = LEAST_SECONDS + recording.present.size / STEPS_JUDGED_A_SECOND
    judged = waiter.computed("Checking…", ("judge", key, given), judge, seconds)
    excerpt = stages.excerpt(recording, judged, at)
    draw = partial(review.review, excerpt)
    drawn = "review", key, given, excerpt.env, excerpt.step
    return recording, excerpt, waiter.computed("Checking…", drawn, draw, LEAST_SECONDS)


def _read(waiter: Waiter, rollout: Upload, key: object) -> Recording:
    largest = lab().host.max_upload_mb * 10**6
    limits = Limits(lab().host.max_upload_rows, largest, 4 * largest)
    size = len(rollout.data or b"")
    refuse_size(size, limits)
    read = partial(stages.read, rollout, limits)
    seconds = LEAST_SECONDS + size / BYTES_READ_A_SECOND
    recording = waiter.computed("Reading…", ("read", key), read, seconds)
    if isinstance(recording, Refusal):
        # Raising the kept one would make it hold on to this page, through its traceback.
        raise Refusal(str(recording))
    return recording


def _headline(name: str, report: Report) -> None:
    words = name + text.plain(report.headline)
    if report.doubts:
        st.warning(words, icon=":material/help:")
    elif report.verdict == "fault":
        st.error(words, icon=":material/error:")
    elif report.verdict == "mismatch":
        st.warning(words, icon=":material/warning:")
    else:
        st.success(words, icon=":material/check_circle:")


def _onward(recording: Recording, excerpt: Excerpt, result: review.Review) -> list[Node]:
    """Choose a step, and open it in a lesson's player."""
    nodes = []
    env, step = excerpt.env, excerpt.step
    if len(recording.labels) > 1:
        first = max(0, env - NEAREST_LABELS)
        near = recording.labels[first : env + NEAREST_LABELS + 1]
        labels = {str(place): label for place, label in enumerate(near, first)}
        spec = Control("choice", "Environment", options=labels)
        nodes.append(controls.control("env", spec, env, {"at": step}))
    steps = recording.steps(env)
    spec = Control("number", "Step", low=steps[0], high=steps[-1])
    nodes.append(controls.control("at", spec, step, {"env": env}))
    return nodes + [lesson_link(*each) for each in result.links]
