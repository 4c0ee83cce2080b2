"""What each of a run's curves means, and what it looks like in a healthy run."""

from typing import NamedTuple

from viz_core.runs.settings import TrainSettings


class Curve(NamedTuple):
    name: str
    term: str
    unit: str
    """The label of its y axis."""
    means: str
    healthy: str


CURVES = {
    "mean_return": Curve(
        "Return",
        "reward",
        "total reward",
        "An episode's return is the sum of its rewards, and the curve averages the latest ones.",
        "Look for a climb. It comes a little late, since an episode counts only once it ends.",
    ),
    "entropy": Curve(
        "Entropy",
        "entropy",
        "indecision (nats)",
        "Entropy is how undecided the policy is among its actions.",
        "Look for a gentle drift. An early plunge would mean that it had stopped exploring.",
    ),
    "approx_kl": Curve(
        "KL",
        "kl:policy",
        "change (nats)",
        "The KL divergence is how far one update moved the policy.",
        "Look for about 0.01. Near 0 it would learn little, and far above 0.1 it could be wrecked.",
    ),
    "explained_variance": Curve(
        "Explained variance",
        "explained:value",
        "share",
        "Explained variance is how much of the spread in a batch's returns the critic foresaw.",
        "Look for a rise towards 1. At 0 or below, a constant would do as well.",
    ),
    "clip_fraction": Curve(
        "Clip fraction",
        "outside:ratio",
        "share",
        "The clip fraction is the share of a batch whose ratios ended outside 1 ± ε.",
        "Look for up to about 0.3. At 0, clipping would have nothing to do.",
    ),
    "value_loss": Curve(
        "Value loss",
        "value-loss:value",
        "squared error",
        "The value loss is the critic's squared error, by default on scaled returns.",
        "Look for a fall, with a bump whenever the policy finds something new.",
    ),
    "policy_loss": Curve(
        "Policy loss",
        "objective",
        "loss",
        "The policy loss is minus the objective, on each update's own batch.",
        "Look for progress elsewhere: this wanders in good runs and bad ones alike.",
    ),
    "max_discounted_return": Curve(
        "Max discounted return",
        "return",
        "discounted return",
        "This is the largest discounted return of any one episode so far.",
        "Look at the mean return instead: one lucky episode lifts this for good.",
    ),
}
OF_THE_CRITIC = ("explained_variance", "value_loss")

_ROWS = "\n".join(
    f"| {curve.name} | {curve.means} | {curve.healthy} |" for curve in CURVES.values()
)
NOTES = f"""
The maps ask the policy and the critic about every state that they show. The agent has practised
only where the ring goes, so far from there both maps are guesses. The colours of the value map are
stretched afresh at each update, so read its bar.

| Curve | What it measures | What to look for |
|---|---|---|
{_ROWS}

Explained variance is 1 − Var(return − V) / Var(return), with the returns that the critic learns from.
"""


def explanation(column: str, settings: TrainSettings) -> str:
    curve = CURVES[column]
    if column in OF_THE_CRITIC and not settings.has_critic:
        return f"{curve.means} REINFORCE has no critic, so there is nothing to measure."
    if column == "clip_fraction" and settings.objective != "clip":
        return f"{curve.means} This objective does not clip, so the curve only shows how far they went."
    if column == "policy_loss" and not settings.has_critic:
        return f"{curve.means} Under REINFORCE it scales with the rewards to go, so it is no error."
    return f"{curve.means} {curve.healthy}"
