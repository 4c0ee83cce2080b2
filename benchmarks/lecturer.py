"""The host's times alone, beside a heavy student, and among sixty who each start an experiment.

python -m benchmarks.lecturer [FIRST_SEED]

Every seed is new to the server, so nothing comes from what it remembers.
"""

import asyncio
import itertools
import sys
import time
from collections import defaultdict
from statistics import median

from tests.harness import server
from tests.visitor import Visitor

REPEATS = 5
STUDENTS = 60
SWEEP = "/train?view=compare&compare=sweep&values=0.1,0.3&seeds={seeds}&seed={seed}"
EXPERIMENTS = [
    SWEEP.format(seeds=5, seed="{seed}"),
    "/nstep?view=walk&seed={seed}",
    SWEEP.format(seeds=5, seed="{seed}"),
    "/nstep?view=replay&seed={seed}",
]
VIEWS = {
    "open /gae": "/gae?example=random&seed={seed}",
    "open the KL penalty": "/clip?view=penalty&seed={seed}",
    "open Which n?": "/nstep?view=walk&seed={seed}",
    "compare four runs": SWEEP.format(seeds=2, seed="{seed}"),
}
TRAINING = {
    "train at full speed": "/train?pace=full&until_solved=false&steps=150000&seed={seed}",
    "train at the usual pace": "/train?until_solved=false&steps=10000&seed={seed}",
}
ENDLESS = "/train?pace=full&until_solved=false&steps=1000000&width=256&depth=4"
REFUSED = f"{ENDLESS}&minibatch=10&epochs=10"
HEAVIEST = f"{ENDLESS}&minibatch=64&epochs=6"
"""Its updates are about as long as the server accepts."""


class Lecture:
    def __init__(self, site, first_seed):
        self.url = site.url
        self.cookie = site.host_cookie()
        self.seeds = itertools.count(first_seed, 100)

    def visitor(self, link, **options):
        return Visitor(self.url, link.format(seed=next(self.seeds)), **options)

    async def host_times(self, crowd=None):
        """The median of each. They must all fall within the time for which the crowd waits."""
        times = defaultdict(list)
        for _ in range(REPEATS):
            for name, link in (VIEWS | TRAINING).items():
                async with self.visitor(link, cookie=self.cookie) as host:
                    seconds = await trained(host) if name in TRAINING else host.opening
                    assert not host.errors, host.errors
                times[name].append(seconds)
        assert not (crowd and crowd.done()), "the others had finished"
        return {name: median(each) for name, each in times.items()}

    async def student(self, link):
        async with self.visitor(link) as student:
            assert not student.errors, student.errors
            return student.opening

    async def students(self, links):
        return await asyncio.gather(*map(self.student, itertools.islice(links, STUDENTS)))

    async def heavy_student(self):
        async with self.visitor(HEAVIEST) as student:
            await trained(student)


async def trained(visitor):
    started = time.perf_counter()
    await visitor.press("Start")
    while visitor.timer:
        await visitor.refresh()
    return time.perf_counter() - started


def report(scene, times, alone):
    print(scene)
    for name, seconds in times.items():
        print(f"  {name:26}{seconds:7.3f} s {seconds / alone[name]:5.1f}x", flush=True)


def report_waits(scene, waits):
    share = median(waits) / max(waits)
    print(f"{scene}: the median waits {median(waits):.1f} s, {share:.0%} of the last one's wait")


async def main(first_seed):
    with server(ahead=True) as site:
        site.wait_until_ready()
        lecture = Lecture(site, first_seed)
        alone = await lecture.host_times()
        report("Alone", alone, alone)

        async with lecture.visitor(REFUSED) as student:
            await student.press("Start")
            print(f"{REFUSED}: {student.errors}")
        heavy = asyncio.create_task(lecture.heavy_student())
        await asyncio.sleep(2)
        report("Beside the heaviest student", await lecture.host_times(heavy), alone)
        heavy.cancel()
        await asyncio.sleep(6)

        before = sum(site.process.cpu_times()[:2])
        crowd = asyncio.create_task(lecture.students(itertools.cycle(EXPERIMENTS)))
        await asyncio.sleep(1)
        report(f"Among {STUDENTS} students", await lecture.host_times(crowd), alone)
        report_waits("Those students", await crowd)
        print(f"The server itself used {sum(site.process.cpu_times()[:2]) - before:.0f} s of CPU.")

        for link in dict.fromkeys(EXPERIMENTS):
            report_waits(f"{STUDENTS} on {link}", await lecture.students(itertools.repeat(link)))


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 1000))
