import os

import pytest
from hypothesis import settings

from viz_core.jobs.host import Host
from viz_core.runs.lab import Lab

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
# Each of the tests' many servers would start a spare worker.
os.environ["ROLLOUT_LENS_WORKERS"] = "1"


@pytest.fixture(scope="module")
def lab():
    opened = Lab(Host(workers=1))
    yield opened
    opened.close()
