import shutil
import sys
from pathlib import Path

import gymnasium as gym
import pytest
from typer.testing import CliRunner

from viz_core.cli import app


@pytest.fixture
def command():
    return lambda *words: CliRunner().invoke(app, [str(word) for word in words])


@pytest.fixture
def own_envs(tmp_path, monkeypatch):
    """Work in a folder that holds a student's module of environments."""
    shutil.copy(Path(__file__).with_name("own_envs.py"), tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    registered = set(gym.registry)
    yield
    sys.modules.pop("own_envs", None)
    for name in set(gym.registry) - registered:
        del gym.registry[name]
