"""Time to a solved task, and steps per second, beside Stable-Baselines3 in the same run.

python -m benchmarks.training [FIRST_SEED]
"""

import math
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean, median

import gymnasium as gym
import numpy as np

from benchmarks import peer
from viz_core import load_run, save_run, train
from viz_core.tasks import TASKS

NETWORK = {
    "width": 64,
    "depth": 2,
    "activation": "tanh",
    "network": "separate",
    "scale_inputs": False,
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


def fresh_episodes(run, count=100):
    """The returns of the run's policy, saved and loaded again, acting greedily."""
    with tempfile.TemporaryDirectory() as folder:
        save_run(run, Path(folder) / "run.lens")
        saved = load_run(Path(folder) / "run.lens")
    envs = gym.make_vec(run.settings.env, count)
    observations, totals, alive = envs.reset(seed=10**6)[0], np.zeros(count), np.ones(count, bool)
    while alive.any():
        observations, rewards, terminated, truncated, _ = envs.step(saved.act(observations))
        totals, alive = totals + rewards * alive, alive & ~(terminated | truncated)
    return totals


def main(first_seed=100):
    peer.warm()
    train(steps=1)
    ratios, peers = [], {}
    for env, task in TASKS.items():
        ours, theirs = [], []
        for seed in range(first_seed, first_seed + 10):
            ours.append(train(env, seed=seed))
            theirs += [peer.solve(env, seed)] if env in peer.ZOO else []
        times = [run.seconds if run.solved else math.inf for run in ours]
        scores = [fresh_episodes(run).mean() for run in ours]
        print(
            f"{env}: {median(times):.2f} s (slowest {max(times):.2f}), "
            f"{sum(run.solved for run in ours)}/10 solved;",
            f"{sum(score >= task.threshold for score in scores)}/10 reach {task.threshold} on "
            f"fresh episodes",
            f"(median {median(scores):.4g}, worst {min(scores):.4g})",
            flush=True,
        )
        if theirs:
            peers[env] = median(seconds for seconds, _ in theirs)
            ratios.append(peers[env] / median(times))
            print(
                f"  peer {peers[env]:.2f} s, {sum(solved for _, solved in theirs)}/10 solved: "
                f"{ratios[-1]:.1f}x"
            )
    print(f"geometric mean {geometric_mean(ratios):.1f}x")
    for env, settings in IDENTICAL.items():
        run = train(
            env, **NETWORK, **settings, learning_rate=1e-3, steps=16_000, until_solved=False
        )
        rate, their_rate = run.steps / run.seconds, peer.steps_per_second(run.settings)
        print(
            f"{env}, identical settings: {rate:,.0f} steps/s, peer {their_rate:,.0f}: "
            f"{rate / their_rate:.1f}x"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
