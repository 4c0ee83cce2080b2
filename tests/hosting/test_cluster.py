"""A real Dask scheduler on loopback, with two worker processes."""

import json
import subprocess
from contextlib import ExitStack, closing

import pytest
from distributed import Client
from numpy.testing import assert_array_equal
from typer.testing import CliRunner

from tests.harness import BIN, eventually, free_port, running, server
from tests.visitor import Visitor, play
from viz_core import train
from viz_core.cli import app
from viz_core.jobs.host import Host
from viz_core.runs.lab import Lab
from viz_core.runs.replay import whole_runs
from viz_core.runs.settings import Plan, TrainSettings

pytestmark = pytest.mark.slow
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster():
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:
        scheduler = stack.enter_context(
            running([BIN / "dask", "scheduler", "--port", port, *LOCAL], **QUIET)
        )
        words = [BIN / "dask", "worker", address, "--nthreads", 1, "--no-nanny", *LOCAL]
        workers = [stack.enter_context(running(words, **QUIET)) for _ in range(2)]
        with Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, scheduler, workers


def command(address, *words):
    return CliRunner().invoke(app, words, env={"ROLLOUT_LENS_CLUSTER": address})


def test_sweep_command_and_page_give_local_results_though_a_worker_is_killed(cluster):
    address, scheduler, workers = cluster
    plans = [
        Plan(settings=TrainSettings(seed=seed, steps=60_000, until_solved=False))
        for seed in range(4)
    ]
    with closing(Lab(Host(cluster=address))) as lab:
        wait = lab.desk.ask("ann", whole_runs(plans))
        eventually(lambda: wait.progress, 90)
        assert not wait.over.done()
        workers[0].kill()
        wait.over.result(90)
        for run, plan in zip(wait.results(), plans, strict=True):
            assert_array_equal(run.history, train(**plan.settings.model_dump()).history)

        steps = train().steps
        assert (
            json.loads(command(address, "train", "CartPole-v1", "--until-solved", "--json").stdout)[
                "steps"
            ]
            == steps
        )

        async def on_page(site):
            async with Visitor(site.url, "/train?pace=full") as visitor:
                await visitor.press("Start")
                while visitor.timer:
                    await visitor.refresh()
                return visitor.status

        with server(env={"ROLLOUT_LENS_CLUSTER": address}) as site:
            assert f"{steps:,} steps" in play(on_page(site)) and site.workers() == []

        run_id = lab.start("ann", Plan(settings=TrainSettings(steps=900_000, until_solved=False)))
        eventually(lambda: lab.find(run_id).run.updates)
        scheduler.kill()
        assert "cannot be reached" in eventually(lambda: lab.find(run_id).run.problem, 60)


def test_a_cluster_that_cannot_be_reached_is_named():
    done = command(f"tcp://127.0.0.1:{free_port()}", "train", "CartPole-v1")
    assert done.exit_code == 2 and "cannot be reached" in done.stderr
