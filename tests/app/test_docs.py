"""The manual's examples run, and its tables keep up with the code."""

import re
import shlex

import pytest
from typer.testing import CliRunner

import viz_core
from tests.harness import ROOT
from tests.views import VIEWS
from viz_core.algorithms.gae_mistakes import CATALOGUE
from viz_core.algorithms.nstep_mistakes import NSTEP_MISTAKES
from viz_core.cli import app
from viz_core.jobs.host import Host
from viz_core.lessons.check import review
from viz_core.runs.settings import TrainSettings

PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
MANUAL = "\n".join(PAGES.values())


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "code",
    re.findall(r"```python\n(?!# \S+\.py\n)(.*?)```", MANUAL, re.S),
    ids=lambda code: code[-30:],
)
def test_python_examples_and_their_assertions(code):
    exec(code, {})


@pytest.mark.slow
@pytest.mark.parametrize("line", re.findall(r"^rollout-lens ((?!serve).*)", MANUAL, re.M))
def test_command_examples(line, tmp_path):
    (tmp_path / "rollout.csv").write_bytes(review.example("normalised"))
    assert CliRunner().invoke(app, shlex.split(line)).exit_code == 0


@pytest.mark.slow
@pytest.mark.parametrize("link", sorted(set(re.findall(r"`(/\w+\?\S+)`", MANUAL)) - set(VIEWS)))
def test_links_into_the_app(visit, link):
    """Those that test_pages.py does not open already."""
    page = visit(link)
    assert page.complaints == "" and page.figures


def test_links_between_files():
    for path, text in PAGES.items():
        for target in re.findall(r"\]\((?!http)([^)#]+)", text):
            assert (path.parent / target).exists(), (path.name, target)


def test_every_name_is_documented():
    names = [
        *TrainSettings.fields(),
        *CATALOGUE,
        *NSTEP_MISTAKES,
        *map(str.upper, Host.model_fields),
    ]
    assert [name for name in names if name != "env" and f"`{name}`" not in MANUAL] == []
    assert [
        name for name in viz_core.__all__ if name not in PAGES[ROOT / "docs/reference.md"]
    ] == []
    assert re.search(r"```text\n.*?```", review.NOTES, re.S)[0] in MANUAL
