import json
import subprocess
import sys
from urllib.parse import urlencode

import pytest

from tests import rows, terms
from tests.harness import ROOT
from tests.views import PLAIN_VIEWS, VIEWS
from viz_core.algorithms.gae_mistakes import GAE_MISTAKES
from viz_core.algorithms.nstep_mistakes import NSTEP_MISTAKES
from viz_core.errors import OUR_FAULT
from viz_core.lessons.clip import objective as clip
from viz_core.lessons.registry import questions

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("link", VIEWS)
def test_every_view_opens_on_a_figure_and_defines_all_its_terms(visit, link):
    page = visit(link)
    assert page.figures and page.complaints == ""
    assert terms.undefined(terms.on_screen(page.nodes, page.figures), link) == set()


@pytest.mark.parametrize("link", PLAIN_VIEWS)
@pytest.mark.parametrize("end", [0, 1])
def test_every_view_survives_its_sliders_at_their_ends(visit, link, end):
    page = visit(link)
    sliders = rows.sliders(page.nodes).values()
    assert sliders
    page.set(**{slider["name"]: rows.notch(slider, end) for slider in sliders})
    assert page.complaints == "" and page.figures


@pytest.mark.parametrize(
    ("link", "message"),
    [
        ("/gae?gamma=1.5", "gamma must be a number between 0 and 1, not '1.5'"),
        ("/gae?lambda=nan", "lambda must be a number between 0 and 1"),
        ("/gae?example=zoo", "example must be one of endings"),
        ("/gae?lamda=0.5", "'lamda' is not a setting. Did you mean lambda?"),
        ("/gae?step=x", "step must be a whole number"),
        ("/nstep?n=2.5", "n must be a whole number from 1 to 10"),
        ("/clip?view=zoo", "no view 'zoo'"),
        ("/train?epochs=0", "epochs must be a whole number"),
    ],
)
def test_nonsense_in_a_link_is_named_and_the_lesson_still_shows(visit, link, message):
    page = visit(link)
    assert message in page.complaints and page.figures


def test_a_bad_table_is_explained_and_kept(visit):
    page = visit("/gae?data=1_2~_3__1")
    assert "reward at step 1 is empty" in page.complaints
    (body,) = (node for node in rows.walk(page.nodes) if node[0] == "tbody")
    assert [cells[:2] for cells in json.loads(body[1]["data-cells"])["rows"]] == [
        ["1", "2"],
        ["", "3"],
    ]


def test_a_setting_and_an_edited_table_carry_over_to_another_tab(visit):
    surface = visit("/clip?epsilon=0.35").press("In 3D")
    assert rows.sliders(surface.nodes)["Clip ε"]["value"] == "0.35"
    page = visit("/gae?data=7_2__1").press("Bias and variance")
    assert page.complaints == "" and page.press("The recursion").params["data"] == "7_2__1"


def test_a_fraction_may_be_typed_with_a_comma(visit):
    page = visit("/gae?gamma=0,5")
    assert page.complaints == "" and rows.sliders(page.nodes)["Discount γ"]["value"] == "0.5"


def test_our_own_bug_is_logged_and_not_blamed_on_the_visitor(visit, monkeypatch, caplog):
    monkeypatch.setattr(clip, "curves", lambda *_: int("seven"))
    page = visit("/clip?epsilon=0.123")
    assert OUR_FAULT in page.complaints and "seven" not in page.complaints
    assert "Traceback" in caplog.text and "seven" in caplog.text
    assert page.press("In 3D").figures


def test_the_server_leaves_torch_to_its_workers():
    script = "import sys, app, viz_core.ui.training.live; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT).strip() == b"False"


@pytest.mark.parametrize(
    ("lesson", "question"), questions(), ids=lambda each: getattr(each, "number", "")
)
def test_each_question_opens_on_its_answer_and_its_frame(visit, lesson, question):
    page = visit(f"/{lesson.path}?{urlencode(question.link)}")
    assert page.complaints == "" and question.answer in page.text("answer")
    assert [cue["frame"] for cue in page.cues] == [question.frame] * bool(question.frame)


def test_a_questions_link_may_give_its_frame_as_a_number(visit):
    page = visit("/clip?step=30&question=6")
    assert "two cases of six" in page.text("answer") and page.cues[0]["frame"] == 30
    assert page.set(epsilon=0.9).text("answer") == ""


@pytest.mark.parametrize(
    "link",
    [f"/gae?mistake={name}" for name in GAE_MISTAKES]
    + [f"/nstep?mistake={name}" for name in NSTEP_MISTAKES],
)
def test_each_mistake_shows_on_the_opening_example(visit, link):
    assert any("A mistake" in frame["caption"] for frame in visit(link).figures[0]["frames"])
