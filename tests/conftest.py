import os
import re

import pytest
from hypothesis import settings

from viz_core.jobs.host import Host
from viz_core.runs.lab import Lab

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
# Each of the tests' many servers would start a spare worker.
os.environ["ROLLOUT_LENS_WORKERS"] = "1"


def pytest_collection_modifyitems(items):
    """The long files go first, so that no worker is left to run one alone at the end."""
    items.sort(key=lambda item: not re.search("test_presets|browser/|hosting/", item.nodeid))


@pytest.fixture(scope="module")
def lab():
    opened = Lab(Host(workers=1))
    yield opened
    opened.close()
