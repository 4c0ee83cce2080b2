"""How the lessons fit together. Each card's picture is drawn from the lesson's own algorithm."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from viz_core.algorithms.gae import estimate
from viz_core.algorithms.gae_mistakes import GAE_MISTAKES, mistaken_gae
from viz_core.algorithms.metrics import score
from viz_core.algorithms.nstep import nstep_returns
from viz_core.figures.chart import Chart, Mark, Panel
from viz_core.figures.figure import Figure
from viz_core.lessons.clip import objective as clip
from viz_core.lessons.gae import trajectories
from viz_core.lessons.importance import sampling as importance


@dataclass(frozen=True)
class Card:
    path: str
    title: str
    blurb: str


PATHS = {
    "The road to PPO: score each action, then move the policy a careful step": (
        Card("gae", "1 · GAE", "How much better than expected was each action? One backward pass."),
        Card(
            "importance",
            "2 · Importance sampling",
            "How old samples can judge a new policy, and when they can't.",
        ),
        Card("clip", "3 · The clip", "Why PPO stops pushing once the policy has moved far enough."),
        Card("train", "4 · Train", "Watch those same functions teach a real agent, in seconds."),
    ),
    "Beside it, and your own turn": (
        Card("nstep", "n-step returns", "How Rainbow merges steps and replays the useful ones."),
        Card(
            "metrics",
            "Metrics",
            "The maximum discounted return, and why the mean belongs beside it.",
        ),
        Card(
            "check",
            "Check your code",
            "Bring your own rollout, and have the bug in your GAE named.",
        ),
    ),
}


def _marks(path: str) -> list[Mark]:
    if path == "clip":
        return clip.curves(1, 0.2)[1:]
    if path == "importance":
        return [*importance.sampling(importance.ImportanceSettings()).data.panels[0].marks]
    if path == "metrics":
        weights = score([1.0] * 10, [0.8] * 10).weights
        return [Mark("bars", np.arange(10), weights, "delta", opacity=0.85)]
    rollout = trajectories.rollout_of(trajectories.TABLE.decode(trajectories.WRITTEN["sparse"]))
    steps = np.arange(len(rollout.rewards))
    if path == "check":
        changes = GAE_MISTAKES["bootstrap-after-termination"].forms
        wrong = mistaken_gae(rollout._replace(next_values=rollout.values * 5), changes, 0.9, 0.8)
        right = Mark(
            "bars", steps, estimate(rollout, 0.9, 0.8).advantages, "advantage", opacity=0.85
        )
        return [Mark("bars", steps, wrong, "wrong", hollow=True), right]
    if path == "nstep":
        merged = nstep_returns(rollout.rewards, *rollout[3:], n=5, gamma=0.8)
        return [Mark("bars", steps, merged.returns, "return", opacity=0.85)]
    return [Mark("bars", steps, estimate(rollout, 0.9, 0.8).advantages, "advantage", opacity=0.85)]


@cache
def thumbnail(card: Card) -> Figure:
    if card.path == "train":
        data = {"env": "CartPole-v1", "pose": [0.3, 0, 0.12, 0]}
        return Figure("thumbnail-train", "A pole on a cart", "world", data, size="thumbnail")
    chart = Chart([Panel("", _marks(card.path), bare=True)], 1)
    return Figure(f"thumbnail-{card.path}", card.blurb, "chart", chart, size="thumbnail")
