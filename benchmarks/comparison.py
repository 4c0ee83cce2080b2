"""How soon a comparison shows its first curves, and ends, beside another checkout's.

python -m benchmarks.comparison CHECKOUT [FIRST_SEED]
"""

import asyncio
import sys
import time
from statistics import median

from tests import rows
from tests.harness import server
from tests.visitor import Visitor
from viz_core.lessons.train.compare import PRESETS

SWEEP = "/train?view=compare&compare=sweep&"
SWEEPS = [
    "vary=epsilon&values=0.1,0.3&seeds=5",
    "env=RacingCar-v0&vary=lambda&values=0.5,0.9,1&seeds=4&steps=20000",
]
"""Both checkouts must read these as the same runs."""


def has_curves(news):
    figure = isinstance(news, bytes) and rows.parts(news)[1]
    marks = figure["data"]["panels"][0]["marks"] if figure else []
    return any(mark["kind"] == "line" and sum(map(bool, mark["y"])) > 1 for mark in marks)


async def opened(site, link):
    """Seconds to the first curves, and to the end."""
    started = time.perf_counter()
    async with Visitor(site.url, link) as visitor:
        assert not visitor.errors, visitor.errors
        first = next(when for when, news in visitor.news if has_curves(news))
        return first - started, visitor.opening


async def main(checkout, first_seed):
    other = server(cwd=checkout, env={"PYTHONPATH": checkout})
    with server() as ours, other as theirs:
        for site in (ours, theirs):
            await opened(site, f"{SWEEP}seeds=10")  # their workers are then warm
        for sweep in SWEEPS:
            links = [f"{SWEEP}{sweep}&seed={first_seed + 100 * i}" for i in range(3)]
            pairs = [(await opened(ours, link), await opened(theirs, link)) for link in links]
            first = max(own[0] for own, _ in pairs)
            end = median(own[1] for own, _ in pairs)
            sooner = median(other[1] / own[1] for own, other in pairs)
            print(f"{sweep}: curves by {first:.2f} s, the end at {end:.1f} s, {sooner:.2f}x sooner")
        for preset in PRESETS:
            first, end = await opened(ours, f"/train?view=compare&compare={preset}")
            print(f"{preset}: curves by {first:.2f} s, the end at {end:.1f} s")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 1000))
