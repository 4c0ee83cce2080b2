"""Each comparison preset's point, and the margin by which it must make it on any five seeds.

`python -m tests.training.presets PRESET FIRST_SEED...` runs the check in a process of its own.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.elsewhere import ANOTHER_PROCESSOR
from viz_core import train
from viz_core.lessons.train import compare
from viz_core.runs.comparison import outcomes

FIRST_SEEDS = (0, 5, 1000)
"""The presets were tuned on seeds below 40, and never on the last set."""


def clearly_behind(result, caption, by):
    assert result.difference[0] < -by
    said = f"“{result.name}” averaged [^“]* less( than “[^”]*”)? and beyond seed noise"
    assert re.search(said, caption)


def final(result):
    return result.curve[0][result.shared][-1]


def clipping(caption, clip, no_clip):
    """With the clip the pendulum is learned. Without it the policy leaps about, and is not."""
    clearly_behind(no_clip, caption, by=250)
    assert final(clip) > final(no_clip) + 500
    assert no_clip.kl.mean() > 20 * clip.kl.mean()


def a2c(caption, ppo, a2c):
    """Several passes over each batch get much more out of the same steps."""
    clearly_behind(a2c, caption, by=0.25 * ppo.score[0])


def penalty(caption, clip, penalty):
    """Both work: each gains far more than the two differ by, and each keeps its steps small."""
    gains = [result.score[0] - result.curve[0][0] for result in (clip, penalty)]
    assert min(gains) > 60 and abs(penalty.difference[0]) < min(gains) / 2
    assert max(clip.kl.mean(), penalty.kl.mean()) < 0.05


def lambda_(caption, usual, zero, one):
    """At λ = 0 the estimate leans wholly on an untrained critic, and almost nothing is learned."""
    clearly_behind(zero, caption, by=60)
    assert min(usual.score[0], one.score[0]) > 3 * zero.score[0]


def limit(caption, bootstrap, terminal):
    """The agent that bootstraps learns to swing up, while the other is still far from it."""
    clearly_behind(terminal, caption, by=130)
    assert final(bootstrap) > final(terminal) + 350


def ladder(caption, reinforce, baseline, a2c, ppo):
    """All four learn, those that bootstrap get further, and PPO is far ahead of REINFORCE.

    From one method to the next, five seeds cannot be relied on to show the gain.
    """
    assert ppo.difference[0] > 25
    assert ppo.difference[1] > 0
    assert re.search("(all three|PPO) beats? REINFORCE by more than luck", caption)
    whole_episodes = final(reinforce), final(baseline)
    assert min(whole_episodes) > 80
    assert final(ppo) > max(whole_episodes) + 50
    assert final(a2c) > final(reinforce) + 25


POINTS = {
    "ladder": ladder,
    "clipping": clipping,
    "a2c": a2c,
    "penalty": penalty,
    "lambda": lambda_,
    "limit": limit,
}


def check(preset, first_seeds=FIRST_SEEDS):
    comparison = compare.PRESETS[preset][1]
    for first in first_seeds:
        plans = comparison.plans(range(first, first + 5))
        groups = comparison.grouped([train(**plan.settings.model_dump()) for plan in plans])
        results = outcomes(groups)[1]
        caption = compare.overlay(groups).frames[0].caption
        print(f"From seed {first}:", compare.table(groups)[1:], [round(final(r)) for r in results])
        POINTS[preset](caption, *results)


def check_on_another_processor(preset):
    # The ladder has twice the runs of the others, so here it gets only the seeds never tuned on.
    first_seeds = FIRST_SEEDS[-1:] if preset == "ladder" else FIRST_SEEDS
    command = [sys.executable, "-X", "utf8", "-m", __name__, preset, *map(str, first_seeds)]
    root = Path(__file__).parents[2]
    subprocess.run(command, cwd=root, env=os.environ | ANOTHER_PROCESSOR, check=True)


if __name__ == "__main__":
    check(sys.argv[1], map(int, sys.argv[2:]))
