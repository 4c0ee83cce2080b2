"""What the page keeps of an upload, and how often a worker has to go through it."""

import pickle
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from tests.checker.buggy import with_advantages
from tests.samples import random_rollout
from viz_core.checker.probe import as_csv
from viz_core.checker.read.columns import COMMAND_LIMITS
from viz_core.jobs.host import Host
from viz_core.lessons.check import stages
from viz_core.lessons.check.settings import CheckSettings
from viz_core.lessons.check.stages import Upload
from viz_core.ui import checker
from viz_core.ui.uploads import Store


@pytest.fixture
def show(monkeypatch):
    """Shows an upload on a page that remembers results by key, and gives the calls that it made."""
    monkeypatch.setattr(checker, "st", MagicMock())
    monkeypatch.setattr(checker, "lab", lambda: SimpleNamespace(host=Host()))
    results = {}

    def shown(data, at=None, **settings):
        calls = {}

        def computed(label, key, call, seconds):
            if key not in results:
                calls[call.func.__name__] = call
                results[key] = pickle.loads(pickle.dumps(call()))
            return results[key]

        page = MagicMock(computed=computed, whole=lambda name, *_: at and at[name])
        checker._judge(page, CheckSettings(**settings), Upload("r.csv", data), "file")
        return calls

    return shown


def test_a_file_is_read_once_and_judged_once_for_each_set_of_settings(show):
    data = as_csv(with_advantages(random_rollout(0, (5000,)))).encode()
    assert list(show(data)) == ["read", "judge", "review"]
    assert list(show(data, gamma=0.5)) == ["judge", "review"]
    assert not show(data)
    calls = show(data, {"env": 0, "at": 2000})
    assert list(calls) == ["review"]
    assert len(pickle.dumps(calls["review"])) < len(data) / 2


def test_a_refused_file_is_not_read_again(show):
    assert list(show(b"some words")) == ["read"]
    assert not show(b"some words", gamma=0.5)
    assert "No header row" in checker.st.error.call_args.args[0]


def test_large_files_give_way_to_each_other_and_free_their_bytes_at_once():
    store = Store(250_000, 60)
    small = store["a", "0"] = Upload("small", b"1")
    large = [Upload("large", bytes(100_000)) for _ in range(10)]
    for number, upload in enumerate(large):
        store["b", str(number)] = upload
    assert small.data and ("a", "0") in store
    assert [bool(upload.data) for upload in large] == [False] * 8 + [True] * 2
    assert "Give it again" in str(stages.read(large[0], COMMAND_LIMITS))
