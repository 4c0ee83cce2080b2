"""Every public function and command, on its smallest input and on a large one.

python -m benchmarks.functions
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np

import viz_core as lens
from benchmarks.rollouts import best, columns, single
from tests.checker.buggy import student_gae, student_nstep
from tests.harness import BIN
from viz_core.lessons.check.review import example


def tree(capacity):
    made = lens.SumTree(capacity)
    for index in range(min(capacity, 10_000)):
        made.update(index, 1.0)
        made.find(index)


def observe(steps):
    metric = lens.MaxDiscountedReturn(0.99)
    for t in range(steps):
        metric.observe(1.0, t % 500 == 499, False)


def tuples(rollout):
    merged = lens.nstep_returns(rollout.rewards, *rollout[3:])
    flags = {"terminated": rollout.terminated, "truncated": rollout.truncated}
    return {
        "reward": rollout.rewards,
        "nstep_return": merged.returns,
        "discount": merged.discounts,
        **flags,
    }


def clipped_loss(ratio, advantages, epsilon):
    return -lens.clip_objective(ratio, advantages, epsilon=epsilon).mean()


def main(folder):
    run, path = lens.train(), folder / "run.lens"
    sized = {
        "gae": lambda n: partial(lens.gae, *single((n,))),
        "nstep_returns, n = 10": lambda n: partial(
            lens.nstep_returns, np.ones(n), np.zeros(n), np.zeros(n), n=10
        ),
        "clip_objective": lambda n: partial(lens.clip_objective, np.ones(n), np.ones(n)),
        "SumTree, up to 10,000 updates and finds": lambda n: partial(tree, n),
        "MaxDiscountedReturn": lambda n: partial(observe, n),
        "act": lambda n: partial(run.act, np.zeros((n, 4))),
        "check, advantages": lambda n: partial(lens.check, columns(single((n,)), "trace-not-cut")),
        "check, n-step tuples": lambda n: partial(lens.check, tuples(single((n,)))),
    }
    for name, make in sized.items():
        print(
            f"{name}: {1e3 * best(make(10), 20):.2f} ms for 10, "
            f"{1e3 * best(make(2_000_000), 1):,.0f} ms for 2,000,000"
        )
    fixed = {
        "drive, 100 episodes": partial(
            lens.drive, gym.make("CartPole-v1"), lambda _: 0, [lens.MeanReturn()], episodes=100
        ),
        "save_run": partial(lens.save_run, run, path),
        "load_run": partial(lens.load_run, path),
        "assert_gae": partial(lens.assert_gae, student_gae),
        "assert_ppo_loss": partial(lens.assert_ppo_loss, clipped_loss),
        "assert_nstep": partial(lens.assert_nstep, student_nstep),
    }
    for name, call in fixed.items():
        print(f"{name}: {1e3 * best(call):.1f} ms")
    (folder / "r.csv").write_bytes(example("two"))
    commands = [
        "--help",
        "check r.csv",
        "gae r.csv",
        "train CartPole-v1 --until-solved",
        "sweep CartPole-v1 --steps 30000",
    ]
    for words in [
        [sys.executable, "-c", "import viz_core"],
        *([BIN / "rollout-lens", *c.split()] for c in commands),
    ]:
        print(
            f"{' '.join(words[1:])}: "
            f"{best(partial(subprocess.run, words, cwd=folder, capture_output=True), 2):.1f} s"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
