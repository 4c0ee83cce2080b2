"""Time to a solved task, and steps per second, beside Stable-Baselines3 in the same run.

python -m benchmarks.training [FIRST_SEED]
python -m benchmarks.training [FIRST_SEED] --baseline CHECKOUT    beside another checkout of ours
"""

import argparse
import json
import math
import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

import gymnasium as gym

from viz_core import train
from viz_core.tasks import TASKS

SEEDS = 20
NETWORK = {
    "width": 64,
    "depth": 2,
    "activation": "tanh",
    "network": "separate",
    "scale_inputs": False,
    "epsilon": 0.2,
    "c2": 0,
}
IDENTICAL = {
    "CartPole-v1": {
        "envs": 8,
        "horizon": 32,
        "minibatch": 256,
        "epochs": 20,
        "gamma": 0.98,
        "lambda": 0.8,
    },
    "Acrobot-v1": {
        "envs": 16,
        "horizon": 256,
        "minibatch": 64,
        "epochs": 4,
        "gamma": 0.99,
        "lambda": 0.94,
    },
    "Pendulum-v1": {
        "envs": 4,
        "horizon": 1024,
        "minibatch": 64,
        "epochs": 10,
        "gamma": 0.9,
        "lambda": 0.95,
    },
}
BASELINE_TASKS = ("CartPole-v1", "Acrobot-v1", "Pendulum-v1", "RacingCar-v0")
TRAINER = """
import json, sys, time
from viz_core import train
train(steps=1)
for line in sys.stdin:
    started = time.perf_counter()
    run = train(**json.loads(line))
    print(json.dumps([time.perf_counter() - started, run.steps, run.solved]), flush=True)
"""
"""Trains one run for each line of settings. It uses only what every release has."""


def beside_peer(first_seed):
    from benchmarks import peer

    peer.warm()
    train(steps=1)
    ratios = []
    for env, task in TASKS.items():
        ours = []
        theirs = []
        for seed in range(first_seed, first_seed + SEEDS):
            ours.append(train(env, seed=seed))
            if env in peer.ZOO:
                theirs.append(peer.solve(env, seed))
        times = [run.seconds if run.solved else math.inf for run in ours]
        scores = [run.fresh_score().mean_return for run in ours]
        held = [
            run.solved and score >= task.threshold for run, score in zip(ours, scores, strict=True)
        ]
        print(
            f"{env}: {median(times):.2f} s (slowest {max(times):.2f}), "
            f"{sum(run.solved for run in ours)}/{SEEDS} solved;",
            f"{sum(held)}/{SEEDS} also reach {task.threshold} on fresh episodes",
            f"(median {median(scores):.4g}, worst {min(scores):.4g})",
            flush=True,
        )
        if theirs:
            their_time = median(seconds for seconds, _ in theirs)
            ratios.append(their_time / median(times))
            print(
                f"  peer {their_time:.2f} s, {sum(solved for _, solved in theirs)}/{SEEDS} solved: "
                f"{ratios[-1]:.1f}x"
            )
    print(f"geometric mean {geometric_mean(ratios):.1f}x")
    for env, settings in IDENTICAL.items():
        same = NETWORK | settings | {"learning_rate": 1e-3, "steps": 16_000, "until_solved": False}
        run = train(env, **same)
        rate = run.steps / run.seconds
        one_by_one = train(partial(gym.make, env), **same)  # as the peer steps them
        learners_rate = one_by_one.steps / one_by_one.seconds
        their_rate = peer.steps_per_second(run.settings)
        print(
            f"{env}, identical settings: {rate:,.0f} steps/s, peer {their_rate:,.0f}: "
            f"{rate / their_rate:.1f}x; on the peer's environments {learners_rate / their_rate:.1f}x"
        )


class Timing(NamedTuple):
    seconds: float
    steps: int
    solved: bool


def trainer(checkout):
    """A process that imports the checkout's viz_core, since that is its working folder."""
    return subprocess.Popen(
        [sys.executable, "-B", "-c", TRAINER],
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": str(checkout.resolve()), "OMP_NUM_THREADS": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def timed(process, settings):
    print(json.dumps(settings), file=process.stdin, flush=True)
    return Timing(*json.loads(process.stdout.readline()))


def steps_per_second(timings):
    return sum(each.steps for each in timings) / sum(each.seconds for each in timings)


def time_to_solve(timings):
    return median(each.seconds if each.solved else math.inf for each in timings)


def beside_baseline(checkout, first_seed):
    """Both train the same seeds in turn, and take turns to go first. Over 100% is faster."""
    with trainer(Path(__file__).parent.parent) as ours, trainer(checkout) as theirs:
        for process in (ours, theirs):  # neither is timed while the other is still starting
            timed(process, {"steps": 1})
        for env in BASELINE_TASKS:
            timings = {ours: [], theirs: []}
            for seed in range(first_seed, first_seed + SEEDS):
                settings = {**TASKS[env].defaults, "env": env, "seed": seed}
                for process in (ours, theirs) if seed % 2 else (theirs, ours):
                    timings[process].append(timed(process, settings))
            rate, their_rate = map(steps_per_second, timings.values())
            seconds, their_seconds = map(time_to_solve, timings.values())
            print(
                f"{env}: {rate:,.0f} steps/s, baseline {their_rate:,.0f}: {rate / their_rate:.0%}; "
                f"solved in {seconds:.2f} s, baseline {their_seconds:.2f}: "
                f"{their_seconds / seconds:.0%}",
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("first_seed", nargs="?", type=int, default=100)
    parser.add_argument("--baseline", type=Path, metavar="CHECKOUT")
    arguments = parser.parse_args()
    if arguments.baseline is None:
        beside_peer(arguments.first_seed)
    elif (arguments.baseline / "viz_core/__init__.py").is_file():
        beside_baseline(arguments.baseline, arguments.first_seed)
    else:  # the installed package would be measured against itself
        parser.error(f"{arguments.baseline} has no viz_core")


if __name__ == "__main__":
    main()
