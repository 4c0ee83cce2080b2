"""Both "Which n?" experiments in CPU time, taking turns with another checkout.

python -m benchmarks.experiments PATH_TO_OTHER_CHECKOUT

A process's first figure also imports SciPy, for its intervals. A later one does not.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import time
from collections import namedtuple
from pathlib import Path

CASES = [
    ("prediction", {}),
    ("prediction", {"repetitions": 10}),
    ("prediction", {"repetitions": 200}),
    ("prediction", {"repetitions": 70, "seed": 4242}),
    ("prediction", {"repetitions": 130, "seed": 99}),
    ("control", {}),
    ("control", {"seeds": 3, "noise": 0}),
    ("control", {"seeds": 40, "noise": 4}),
    ("control", {"seeds": 12, "noise": 0.75, "seed": 4242}),
    ("control", {"seeds": 27, "noise": 3.25, "seed": 99}),
]
Times = namedtuple("Times", "first later piece digest")


def measure(name, given):
    """One figure from the checkout on the path: its time, its longest piece and its digest."""
    from viz_core.lessons import slow
    from viz_core.lessons.nstep import which_n

    pieces = []

    def timed(call):
        began = time.process_time()
        result = call()
        pieces.append(time.process_time() - began)
        return result

    kind = which_n.WalkSettings if name == "prediction" else which_n.ReplaySettings
    settings = kind.checked(given)
    with slow.run_by(lambda _, calls: [timed(call) for call in calls]):
        began = time.process_time()
        figure = getattr(which_n, name)(settings)
        seconds = time.process_time() - began
    return seconds, max(pieces), hashlib.sha256(figure.json).hexdigest()


def twice(name, given):
    """The first figure's time, a later one's, the longest piece and the first figure's digest."""
    first, piece, digest = measure(name, given)
    later, other_piece, _ = measure(name, given | {"seed": given.get("seed", 0) + 1000})
    return first, later, max(piece, other_piece), digest


def measured_in(checkout, case):
    environment = os.environ | {"PYTHONPATH": str(checkout), "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-BP", __file__, str(checkout), "--case", str(case)]
    return json.loads(subprocess.check_output(command, env=environment))


def best_of(rounds):
    return Times(*map(min, zip(*rounds, strict=True)))


def change(before, now):
    return f"{before:.2f} s to {now:.2f} s, {before / now:.1f}x"


def compare(other, rounds):
    here = Path(__file__).resolve().parents[1]
    print("| Experiment | First figure | A later one | Longest piece | Same figure |")
    print("|---|---|---|---|---|")
    for case, (name, given) in enumerate(CASES):
        turns = [(measured_in(other, case), measured_in(here, case)) for _ in range(rounds)]
        before, now = (best_of(side) for side in zip(*turns, strict=True))
        print(
            f"| {name}, {given or 'defaults'} | {change(before.first, now.first)} "
            f"| {change(before.later, now.later)} | {now.piece:.2f} s "
            f"| {'yes' if now.digest == before.digest else 'no'} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the checkout to compare with")
    parser.add_argument("--rounds", type=int, default=3, help="the fastest round counts")
    parser.add_argument("--case", type=int, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.case is not None:
        print(json.dumps(twice(*CASES[arguments.case])))
    elif (arguments.other / "viz_core").is_dir():
        compare(arguments.other.resolve(), arguments.rounds)
    else:
        parser.error(f"{arguments.other} is not a checkout: it has no viz_core folder")
