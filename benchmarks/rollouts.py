"""`gae` and the checker beside TorchRL, and how the checker grows with its input.

python -m benchmarks.rollouts
"""

import subprocess
import tempfile
import timeit
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torchrl.objectives.value import functional

from tests.checker.buggy import NAMES
from tests.harness import BIN
from tests.samples import random_rollout
from viz_core import check, gae
from viz_core.algorithms.gae import Rollout
from viz_core.algorithms.gae_mistakes import GAE_MISTAKES, mistaken_gae
from viz_core.checker.probe import as_csv

LOOP, VECTORISED = (
    functional.generalized_advantage_estimate,
    functional.vec_generalized_advantage_estimate,
)


def best(call, repeat=5):
    return min(timeit.repeat(call, number=1, repeat=repeat))


def single(shape):
    return Rollout(
        *(a if a.dtype == bool else a.astype(np.float32) for a in random_rollout(0, shape, 0.01))
    )


def torchrl(form, r):
    arrays = (r.values, r.next_values, r.rewards, r.terminated | r.truncated, r.terminated)
    return partial(form, 0.99, 0.97, *(torch.tensor(array.T.copy())[..., None] for array in arrays))


def columns(rollout, *faults):
    advantages = mistaken_gae(rollout, [GAE_MISTAKES[name].forms[0] for name in faults], 0.99, 0.97)
    return dict(zip(NAMES, rollout, strict=True)) | {"advantage": advantages.astype(np.float32)}


def peak(call):
    tracemalloc.start()
    call()
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most


def main():
    for shape, repeat in (((32, 32), 200), ((2048, 64), 10), ((1_000_000, 1), 3)):
        rollout = single(shape)
        ours = best(partial(gae, *rollout), repeat)
        loop, vectorised = (
            best(torchrl(LOOP, rollout), 1 if shape[0] > 5000 else repeat),
            best(torchrl(VECTORISED, rollout), repeat),
        )
        print(
            f"gae {shape}: {1e3 * ours:.2f} ms; TorchRL {1e3 * loop:.1f} looped, "
            f"{1e3 * vectorised:.1f} vectorised: {min(loop, vectorised) / ours:.1f}x"
        )

    for shape in ((100_000, 1), (2048, 49)):
        rollout = single(shape)
        allowed, cases = 3 * best(torchrl(LOOP, rollout), 1 if shape[0] > 5000 else 5), {}
        cases["match"], cases["two faults"] = (
            columns(rollout),
            columns(rollout, "trace-not-cut", "stale-last-value"),
        )
        cases["mismatch"] = cases["match"] | {"advantage": cases["match"]["advantage"].clip(-9, 9)}
        times = (
            f"{name} {1e3 * best(partial(check, case, gamma=0.99, lambda_=0.97), 3):.0f} ms"
            for name, case in cases.items()
        )
        print(f"check {shape}: {', '.join(times)}; three TorchRL loops {1e3 * allowed:.0f} ms")

    with tempfile.TemporaryDirectory() as folder:
        for kind in ("npz", "csv"):
            costs = []
            for rows in (100_000, 1_000_000):
                path, case = (
                    Path(folder) / f"{rows}.{kind}",
                    columns(single((rows,)), "trace-not-cut"),
                )
                np.savez(path, **case) if kind == "npz" else path.write_text(as_csv(case))
                commands = [
                    best(
                        partial(
                            subprocess.run, [BIN / "rollout-lens", verb, path], capture_output=True
                        ),
                        1,
                    )
                    for verb in ("check", "gae")
                ]
                costs.append((best(partial(check, path), 2), peak(partial(check, path)) / 1e6))
                print(
                    f"{rows:,} rows of {kind}: Python {costs[-1][0]:.2f} s and {costs[-1][1]:.0f} "
                    f"MB; commands check {commands[0]:.1f} s, gae {commands[1]:.1f} s"
                )
            print(
                "  ten times the rows: {:.1f}x the time, {:.1f}x the memory".format(
                    *np.divide(*costs[::-1])
                )
            )


if __name__ == "__main__":
    main()
