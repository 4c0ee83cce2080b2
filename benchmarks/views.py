"""What each view costs the server: cold, warm, at its sliders' far ends, and to a bystander.

python -m benchmarks.views
"""

import asyncio

from tests.harness import server
from tests.views import VIEWS
from tests.visitor import Visitor

REPEATS = 30


async def bystander(url, waits):
    async with Visitor(url, "/gae") as visitor:
        while True:
            waits.append(await visitor.again())
            await asyncio.sleep(0.1)


async def main():
    with server(ahead=True) as site:
        site.wait_until_ready()
        print(f"{'view':30} first ms   bystander ms  warm CPU ms  x /gae   lowest ms  highest ms")
        plain = None
        for link in ["/gae", *(link for link in VIEWS if link != "/gae")]:
            waits = [0]
            watching = plain and asyncio.create_task(bystander(site.url, waits))
            await asyncio.sleep(0.2)
            async with Visitor(site.url, link) as visitor:
                await asyncio.sleep(0.15)
                if watching:
                    watching.cancel()
                before = sum(site.process.cpu_times()[:2])
                for _ in range(REPEATS):
                    await visitor.again()
                cost = (sum(site.process.cpu_times()[:2]) - before) / REPEATS
                plain, ends = plain or cost, []
                for share in (0, 1):
                    ends.append(
                        max([await visitor.slide(s, share) for s in visitor.sliders], default=0)
                    )
                times = (1000 * t for t in (visitor.opening, max(waits), cost))
                print(
                    f"{link:30}",
                    *(f"{t:11.0f}" for t in times),
                    f"{cost / plain:9.1f}",
                    *(f"{1000 * t:10.0f}" for t in ends),
                )


if __name__ == "__main__":
    asyncio.run(main())
