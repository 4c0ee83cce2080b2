"""What the lessons declare hangs together, and needs nothing of the app."""

import subprocess
import sys

import pytest

from tests.harness import ROOT
from tests.lessons import test_chart_views, test_learning_views, test_worked_views
from viz_core.lessons.declaration import View
from viz_core.lessons.registry import lessons, links, questions
from viz_core.tasks import TASKS
from viz_core.ui.assets import FILES


def test_each_lesson_has_its_folder_and_its_page_script():
    scripts = {path.stem for path in (ROOT / "pages").glob("*.py")}
    folders = {path.parent.name for path in (ROOT / "viz_core/lessons").glob("*/lesson.py")}
    assert set(lessons()) == folders == scripts - {"home"}


def test_no_two_questions_share_a_number():
    numbers = [question.number for _, question in questions()]
    assert len(set(numbers)) == len(numbers)


def test_each_task_has_its_scene():
    assert {f"scenes/worlds/{task.world}.js" for task in TASKS.values()} <= set(FILES)


def test_every_views_captions_are_walked():
    walks = (test_chart_views, test_learning_views, test_worked_views)
    walked = {view.settings for module in walks for view in module.VIEWS.values()}
    assert {view.settings for view in links().values() if isinstance(view, View)} <= walked


@pytest.mark.slow
def test_every_view_is_a_plain_function_that_needs_no_streamlit():
    script = """
import sys
sys.modules["streamlit"] = None
from viz_core.lessons.declaration import View
from viz_core.lessons.registry import lessons
for lesson in lessons().values():
    for view in lesson.views.values():
        if isinstance(view, View):
            few = {"repetitions": 10, "seeds": 3, "episodes": 10}
            print(view.figure(view.settings.from_link(few)[0]).name)
"""
    names = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    assert len(set(names)) == len(names) > 10
