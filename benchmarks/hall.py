"""A full lecture hall: everyone drags a slider for half a second, every five seconds.

python -m benchmarks.hall [--visitors 300] [--training 30] [--seconds 60] [--seed 0] [--cold]

Those who do not train are spread evenly over every view. Each drags a slider picked at random to a
value picked at random, and keeps their earlier changes. A view with no slider is asked for again.
"""

import argparse
import asyncio
import random
import re
import time
from collections import defaultdict

import numpy as np
import psutil
import uvloop

from tests import rows
from tests.harness import server
from tests.views import VIEWS
from tests.visitor import Visitor
from viz_core.tasks import TASKS

PERIOD = 5.0
DRAG = 0.5
ARRIVING = 15.0
TRAINING = "training"


class Hall:
    def __init__(self, url, seconds):
        self.url = url
        self.begin = time.perf_counter() + ARRIVING
        self.end = self.begin + seconds
        self.waits = defaultdict(list)
        self.previews = []
        self.refreshes = []
        self.errors = []
        self.updates = {}

    async def visit(self, view, rng):
        link = view
        if view == TRAINING:
            link = f"/train?env={rng.choice(list(TASKS))}&seed={rng.randrange(10**6)}"
        await asyncio.sleep(rng.uniform(0, ARRIVING - PERIOD))
        async with Visitor(self.url, link) as visitor:
            due = self.begin + rng.uniform(0, PERIOD)
            while due < self.end:
                await (self.train if view == TRAINING else self.read)(visitor, due)
                await self.move(visitor, view, rng)
                # A drag that could not be made while they waited counts as having waited too.
                while due < min(time.perf_counter() - DRAG, self.end):
                    self.waits[view].append(time.perf_counter() - DRAG - due)
                    due += PERIOD
            await self.read(visitor, self.end)
            self.errors += visitor.errors

    async def read(self, visitor, until):
        await asyncio.sleep(until - time.perf_counter())

    async def train(self, visitor, until):
        """Keep a run going, and watch it."""
        while (left := until - time.perf_counter()) > 0:
            if left < (visitor.timer.interval if visitor.timer else 0.5):
                await asyncio.sleep(left)
            elif visitor.timer:
                self.refreshes.append(await visitor.refresh())
                made = re.search(r"([\d,]+) update", visitor.status)
                self.updates[visitor.params["run"]] = int(made[1].replace(",", "")) if made else 0
            else:
                await visitor.press("Start")

    async def move(self, visitor, view, rng):
        sliders = rows.sliders(visitor.nodes)
        if not sliders:
            await asyncio.sleep(DRAG)
            await visitor.again()
            return
        label = "Trace λ" if view == TRAINING else rng.choice(list(sliders))
        low, high, value = (float(sliders[label][name]) for name in ("min", "max", "value"))
        end = rng.uniform(0.8 if view == TRAINING else 0, 1)
        previews = await visitor.drag(label, (value - low) / (high - low), end, DRAG)
        if visitor.figures:
            self.previews.append(previews)


def spread(seconds):
    median, p95 = 1000 * np.quantile(seconds, [0.5, 0.95])
    late = np.mean(np.array(seconds) > 0.2)
    return f"{len(seconds):5} times, median {median:5.0f} ms, p95 {p95:5.0f} ms, {late:6.1%} over 200 ms"


async def watch_memory(site, hall, peaks):
    while time.perf_counter() < hall.end:
        peaks["pss"] = max(peaks["pss"], await asyncio.to_thread(site.megabytes, "pss"))
        phase = "arriving" if time.perf_counter() < hall.begin else "full"
        peaks[phase] = max(peaks[phase], site.megabytes())
        await asyncio.sleep(2)


async def main(options):
    views = [TRAINING] * options.training
    views += [VIEWS[i % len(VIEWS)] for i in range(options.visitors - options.training)]
    with server(ahead=not options.cold) as site:
        if not options.cold:
            site.wait_until_ready()
        hall = Hall(site.url, options.seconds)
        peaks = defaultdict(float)
        watching = asyncio.create_task(watch_memory(site, hall, peaks))
        visits = (
            hall.visit(view, random.Random(f"{options.seed} {i}")) for i, view in enumerate(views)
        )
        everyone = asyncio.gather(*visits, return_exceptions=True)
        await asyncio.sleep(ARRIVING)
        processes = {
            "server": site.process,
            "worker": site.workers()[0],
            "visitors": psutil.Process(),
        }
        for process in processes.values():
            process.cpu_percent()
        await asyncio.sleep(options.seconds)
        loads = [f"{name} {process.cpu_percent():.0f}%" for name, process in processes.items()]
        hall.errors += [repr(error) for error in await everyone if error]
        await watching
        hall.errors += ["Traceback"] * site.log.read_text().count("Traceback")

    for view, waits in sorted(hall.waits.items(), key=lambda item: np.quantile(item[1], 0.95)):
        print(f"{view:30}{spread(waits)}")
    print(f"{'all':30}{spread([wait for waits in hall.waits.values() for wait in waits])}")
    if hall.refreshes:
        print(f"{'refreshing the curves':30}{spread(hall.refreshes)}")
        pace = sum(hall.updates.values()) / options.training / (options.seconds + PERIOD * 2)
        print(f"Each who trains gets {pace:.1f} updates a second.")
    print(f"{np.mean(hall.previews):.1f} previews in a drag. Of one core: {', '.join(loads)}.")
    print(
        f"At most {peaks['full']:.0f} MB resident in the full hall and {peaks['arriving']:.0f} MB "
        f"while it fills; {peaks['pss']:.0f} MB with shared pages counted once."
    )
    print(f"{len(hall.errors)} errors {hall.errors[:3]}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    for name, default in {"visitors": 300, "training": 30, "seconds": 60, "seed": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--cold", action="store_true", help="with no view made ahead")
    uvloop.run(main(parser.parse_args()))
