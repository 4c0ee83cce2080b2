"""What the lessons declare hangs together, and needs nothing of the app."""

import subprocess
import sys
from functools import cache
from importlib import import_module
from itertools import pairwise

import pytest

from tests.harness import ROOT
from viz_core.lessons.declaration import View
from viz_core.lessons.registry import lessons, links, questions
from viz_core.runs.settings import TrainSettings
from viz_core.tasks import TASKS
from viz_core.ui.assets import FILES


@pytest.mark.parametrize("path", lessons())
def test_each_lesson_has_its_folder_and_its_page_script(path):
    for file in (f"viz_core/lessons/{path}/__init__.py", f"pages/{path}.py"):
        assert (ROOT / file).exists(), f"{file} is missing"


def test_a_formula_of_several_lines_has_its_dollars_on_lines_of_their_own():
    """Otherwise Markdown shows it, and all that follows, as raw LaTeX."""
    notes = [view.notes for each in lessons().values() for view in each.views.values()]
    for title, markdown in filter(None, notes):
        assert markdown.count("$") % 2 == markdown.count("$$") % 2 == 0, title
        for block in markdown.split("$$")[1::2]:
            assert "\n" not in block or block[0] == block[-1] == "\n", title


def test_no_two_questions_share_a_number():
    for (one, first), (other, second) in pairwise(questions()):
        assert first.number != second.number, f"/{one.path} and /{other.path} share a number"


def pointers(lesson):
    """The link and the frame's name, wherever a tour or a question points at a frame."""
    found = [(stop.params, stop.frame) for stop in lesson.tour]
    found += [(stop.params, stop.ask.frame) for stop in lesson.tour if stop.ask]
    return found + [(each.params, each.frame) for each in lesson.questions if each.frame]


@pytest.mark.parametrize("path", lessons())
def test_tours_and_questions_name_frames_that_exist(path):
    lesson = lessons()[path]
    for params, name in pointers(lesson):
        view = lesson.views[params.get("view", next(iter(lesson.views)))]
        if isinstance(view, View):  # tests/app/test_tours.py takes the others
            names = frame_names(view.figure, view.settings.from_link(params)[0])
            assert name in names, f"/{path} has no frame {name!r} at {params}, only {names}"


@cache
def frame_names(figure, settings):
    return [frame.name for frame in figure(settings).frames if frame.name]


@pytest.mark.parametrize("env", TASKS)
def test_each_tasks_defaults_are_settings(env):
    assert TASKS[env].defaults.items() <= TrainSettings(env=env).model_dump().items()


def test_each_task_has_its_scene():
    assert {f"scenes/worlds/{task.world}.js" for task in TASKS.values()} <= set(FILES)


def test_every_views_captions_are_walked():
    files = (ROOT / "tests/lessons").glob("test_*_views.py")
    walks = [import_module(f"tests.lessons.{file.stem}") for file in files]
    walked = {view.settings for module in walks for view in module.VIEWS.values()}
    plain = {link: view for link, view in links().items() if isinstance(view, View)}
    missing = [link for link, view in plain.items() if view.settings not in walked]
    assert not missing, "describe these in the VIEWS of a tests/lessons/test_*_views.py"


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
