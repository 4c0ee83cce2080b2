"""A class on one server, over its real websocket on loopback. Every part is bounded in time.

python -m benchmarks.classroom [rush] [capacity] [soak]
"""

import asyncio
import random
import sys
import time
from contextlib import AsyncExitStack

import numpy as np

from benchmarks.browser import stock_server
from tests.harness import server
from tests.rows import notch
from tests.visitor import Visitor

LESSONS = [
    "/gae",
    "/clip",
    "/nstep",
    "/importance",
    "/metrics",
    "/gae?view=trade",
    "/clip?view=surface",
    "/nstep?view=tree",
    "/importance?view=derivation",
    "/clip?view=epochs",
]
PERIOD, P95_LIMIT = 5.0, 0.3
STOCK = "/"
WARMING = 5


class StockVisitor(Visitor):
    """Moves Streamlit's own slider, which sends its value and not a link."""

    def see(self, kind, element):
        super().see(kind, element)
        if kind == "slider":
            self.slider = element

    @property
    def sliders(self):
        return [self.slider.label]

    async def slide(self, label, share):
        slider = self.slider
        value = float(notch({"min": slider.min, "max": slider.max, "step": slider.step}, share))
        state = {"id": slider.id, "double_array_value": {"data": [value]}}
        return await self.rerun(widget_states={"widgets": [state]})


async def student(url, link, seconds, times, errors, seed):
    """Changes a setting every five seconds. On /train, also keeps a run going, and watches it."""
    rng, end = random.Random(seed), time.monotonic() + seconds
    await asyncio.sleep(rng.uniform(0, PERIOD))
    async with (StockVisitor if link == STOCK else Visitor)(url, link) as visitor:
        due = time.monotonic() + PERIOD
        while time.monotonic() < end:
            if time.monotonic() >= due:
                label = "Trace λ" if "train" in link else rng.choice(visitor.sliders)
                times["change"].append(
                    await visitor.slide(label, rng.uniform(0.9 * ("train" in link), 1))
                )
                due += PERIOD
            elif visitor.timer:
                times["refresh"].append(await visitor.refresh())
            elif "train" in link:
                times["change"].append(await visitor.press("Start"))
            else:
                await asyncio.sleep(min(due, end) - time.monotonic())
        errors += visitor.errors


async def crowd(url, links, seconds, first_seed=0):
    times, errors = {"change": [], "refresh": []}, []
    students = (
        student(url, link, seconds, times, errors, seed)
        for seed, link in enumerate(links, first_seed)
    )
    errors += [repr(e) for e in await asyncio.gather(*students, return_exceptions=True) if e]
    return times, errors


def mixed(count, training):
    return [f"/train?seed={i}" if i < training else LESSONS[i % len(LESSONS)] for i in range(count)]


async def rush():
    from benchmarks import peer

    async def race(visitor, started):
        answered, first_point = await visitor.press("Start"), None
        while visitor.timer:
            await visitor.refresh()
            first_point = first_point or (
                "update" in visitor.status and time.perf_counter() - started
            )
        assert visitor.status.startswith("Solved"), visitor.status
        return answered, first_point or answered, time.perf_counter() - started

    with server() as site:
        await asyncio.sleep(WARMING)
        async with AsyncExitStack() as stack:
            links = [f"/train?pace=full&seed={seed}" for seed in range(30)]
            visitors = [await stack.enter_async_context(Visitor(site.url, link)) for link in links]
            started = time.perf_counter()
            answered, first, done = np.max(
                await asyncio.gather(*(race(v, started) for v in visitors)), axis=0
            )
            used = site.megabytes()
    peer.warm()
    theirs = sum(peer.solve("CartPole-v1", seed)[0] for seed in range(6))
    print(
        f"30 press Start: the last is answered in {answered:.1f} s, has a point at {first:.1f} s "
        f"and is solved at {done:.1f} s"
    )
    print(f"  Stable-Baselines3, six runs: {theirs:.1f} s; server and worker {used:.0f} MB")


async def capacity():
    for name, start, link, counts in (
        ("stock", stock_server, STOCK, (10, 15, 20, 30, 40, 60)),
        ("ours", server, "/clip", (200, 300, 400, 500, 600)),
    ):
        with start() as site:
            await crowd(site.url, [link], 12)
            for count in counts:
                times, errors = await crowd(site.url, [link] * count, 25)
                p95 = np.quantile(times["change"] or [np.inf], 0.95)
                print(
                    f"{name}: {count} visitors, p95 {1000 * p95:.0f} ms, {len(errors)} errors",
                    flush=True,
                )
                if errors or not p95 < P95_LIMIT:
                    break


async def soak():
    """Thirty visitors at a time, a third of them training, all replaced every 30 seconds."""
    with server() as site:
        await asyncio.sleep(WARMING)
        sizes, failures = [], []
        for wave in range(20):
            failures += (await crowd(site.url, mixed(30, 10), 30, 30 * wave))[1]
            sizes.append(round(site.megabytes()))
        print(f"soak, MB every 30 s: {sizes}; {len(failures)} errors {failures[:2]}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (rush, capacity, soak)}
    for name in sys.argv[1:] or parts:
        asyncio.run(parts[name]())
