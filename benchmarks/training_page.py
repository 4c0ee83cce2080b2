"""The page against the command at full speed, what the maps cost, and a long run's memory.

python -m benchmarks.training_page
"""

import asyncio
import gzip
import json
import re
import statistics
import subprocess
import sys
import time
from contextlib import AsyncExitStack

import numpy as np

from tests.harness import BIN, server
from tests.visitor import Visitor
from viz_core.tasks import TASKS

WITHOUT_MAPS = """
from streamlit.web.cli import main
from viz_core.lessons.train import maps
maps.state_map = lambda settings: None
main(["run", "app.py"])
"""
WATCHED_SECONDS = 4
ROUNDS = 5
ENDLESS = 5_000_000
"""More steps than a run can take while it is watched."""


async def on_page(site, query):
    async with Visitor(site.url, f"/train?pace=full&{query}") as visitor:
        started = time.perf_counter()
        await visitor.press("Start")
        while visitor.timer:
            await visitor.refresh()
        assert not visitor.errors and visitor.status.startswith(("Solved", "Finished"))
        return time.perf_counter() - started


async def watch(visitor):
    """The steps a second of an open run, and the bytes of each picture of its maps and curves."""
    seen = []
    while len(seen) < 2 or seen[-1][0] - seen[0][0] < WATCHED_SECONDS:
        await visitor.refresh()
        assert visitor.timer and not visitor.errors, "the run ended too soon to be timed"
        if steps := re.search(r"([\d,]+) steps", visitor.status):
            sent = len(gzip.compress(visitor.blobs["curves"], 1))
            seen.append((time.perf_counter(), int(steps[1].replace(",", "")), sent))
    (began, first, _), (ended, last, _) = seen[0], seen[-1]
    return (last - first) / (ended - began), [sent for *_, sent in seen]


async def watched_runs(site, env, count):
    """Steps a second over all runs; and, for each picture, its bytes and the server's seconds."""
    async with AsyncExitStack() as open_pages:
        link = f"/train?pace=full&env={env}&until_solved=false&steps={ENDLESS}&seed="
        pages = [Visitor(site.url, f"{link}{seed}") for seed in range(count)]
        for page in pages:
            await open_pages.enter_async_context(page)
        for page in pages:
            await page.press("Start")
        before = sum(site.process.cpu_times()[:2])
        speeds, sizes = zip(*await asyncio.gather(*map(watch, pages)), strict=True)
        busy = sum(site.process.cpu_times()[:2]) - before
        for page in pages:
            await page.press("Stop")
    sent = [size for each in sizes for size in each]
    return sum(speeds), statistics.mean(sent), busy / len(sent)


async def cost_of_maps():
    """The same runs in turns on two servers, one of which is told that no task has a map."""
    limits = {"ROLLOUT_LENS_MAX_STEPS": str(ENDLESS)}
    without_maps = [sys.executable, "-c", WITHOUT_MAPS]
    with server(env=limits) as ours, server(without_maps, env=limits) as bare:
        for site in (ours, bare):
            await on_page(site, "steps=1")
        for env, count in [*((env, 1) for env in TASKS), ("CartPole-v1", 30)]:
            rounds = [
                [await watched_runs(site, env, count) for site in (ours, bare)]
                for _ in range(ROUNDS)
            ]
            (speed, sent, busy), (bare_speed, bare_sent, bare_busy) = np.median(rounds, axis=0)
            print(
                f"{count} of {env}: the maps slow training by {1 - speed / bare_speed:.1%}, "
                f"allowed 10%; a picture takes {sent / 1e3:.1f} kB and {busy * 1e3:.0f} ms of the "
                f"server, and {bare_sent / 1e3:.1f} kB and {bare_busy * 1e3:.0f} ms without them"
            )


async def main():
    await cost_of_maps()
    with server() as site:
        await on_page(site, "steps=1")
        for env in TASKS:
            words = [BIN / "rollout-lens", "train", env, "--seed", "5", "--until-solved", "--json"]
            command = json.loads(subprocess.check_output(words, stderr=subprocess.DEVNULL))[
                "seconds"
            ]
            page = await on_page(site, f"env={env}&seed=5")
            print(
                f"{env}: command {command:.2f} s, page {page:.2f} s, allowed "
                f"{1.5 * command + 0.5:.2f} s"
            )
        for steps in (100_000, 1_000_000):
            await on_page(site, f"steps={steps}&until_solved=false")
            sizes = (each.memory_info().rss / 1e6 for each in (site.process, *site.workers()))
            print(f"{steps:,} steps: server and worker", *(f"{size:.0f} MB" for size in sizes))


if __name__ == "__main__":
    asyncio.run(main())
