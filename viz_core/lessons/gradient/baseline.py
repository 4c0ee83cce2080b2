"""One hop, to a pad that pays 10 or one that pays 11: what a baseline does to the gradient."""

import numpy as np

from viz_core.algorithms.inputs import Floats
from viz_core.algorithms.policy_gradient import grad_log_pi, moments, one_step_gradients
from viz_core.envs import pond
from viz_core.figures.chart import DASHED, Axis, Chart, Mark, Panel, dot, moment
from viz_core.figures.figure import Figure, Frame
from viz_core.figures.formula import formula
from viz_core.figures.listing import Listing
from viz_core.lessons.gradient import scenery
from viz_core.lessons.gradient.scenery import signed, written
from viz_core.numerals import num, operand
from viz_core.settings import Settings, slider

REWARDS = np.array([10.0, 11.0])
CHANCES = np.array([0.5, 0.5])
AVERAGE = float(CHANCES @ REWARDS)
MOST = 20
BASELINES = np.linspace(0, MOST, 41)


class BaselineSettings(Settings):
    baseline: float = slider(
        0.0, "Baseline b", 0, MOST, 0.5, "A number that is subtracted from every reward."
    )


LISTING = Listing(
    grad_log_pi,
    one_step_gradients,
    moments,
    terms={"reward": "rewards", "value": "baseline", "gradient:objective": "mean"},
)
_RULE = r"g = («reward|r» - «value|b»)\,\nabla \text{log}\, «policy|\pi»(a \mid s)"
_SAMPLE = r"g = («reward|@reward» - «value|@b») \cdot @slope = @g"
_MEAN = "«gradient:objective|@mean»"
FORMULAS = {
    "rule": formula(_RULE, r"«value|b» = «value|@b»"),
    "sample": formula(_RULE, _SAMPLE),
    "mean": formula(
        _RULE, rf"«gradient:objective|\text{{mean}}» = (@down + @up) \,/\, 2 = {_MEAN}"
    ),
    "variance": formula(
        r"«variance:discount|\text{variance}» = \text{mean of } (g - \text{mean})^2",
        rf"((@down - {_MEAN})^2 + (@up - {_MEAN})^2) \,/\, 2 ~~ = «variance:discount|@variance»",
    ),
}
NOTES = r"""
A baseline $b$ adds $-b \, \nabla \log \pi(a \mid s)$ to each sample. Averaged over the actions, that is

$$
\begin{aligned}
&-b \sum_a \pi(a \mid s)\, \nabla \log \pi(a \mid s) \\
&= -b \, \nabla \sum_a \pi(a \mid s) = -b \, \nabla 1 = 0.
\end{aligned}
$$

So $b$ may be any number, and may differ from state to state, as long as it does not depend on the
action. Adding a bonus to every reward is a baseline with the wrong sign: the same mean, and more noise.

The average reward is the very best baseline here because the two actions are equally likely. In
general it is only a good one.
"""


def _variance(baseline: float) -> float:
    return float(moments(_samples(baseline)[:, None], CHANCES)[1].item())


def _samples(baseline: float) -> Floats:
    return one_step_gradients(REWARDS, CHANCES[pond.UP], baseline)


def _chart(baseline: float) -> Chart:
    down, up = np.array([_samples(each) for each in BASELINES]).T
    variances = np.array([_variance(each) for each in BASELINES])
    here = moment(baseline, "baseline", "value", labelled=False)
    samples = [
        here,
        Mark("line", BASELINES, up, "up:first", "after up"),
        Mark("line", BASELINES, down, "down:second", "after down", dash=DASHED),
        Mark("line", BASELINES, (down + up) / 2, "gradient:objective", "mean", 3.5),
    ]
    spread = [here, Mark("line", BASELINES, variances, "variance:discount")]
    across = Axis("baseline b")
    return Chart(
        [
            Panel("Nudge", samples, across, Axis("g, towards up")),
            Panel("Noise", spread, across, Axis("variance of g", 0, 30)),
        ]
    )


def _sample_caption(action: int, weight: float) -> str:
    name, other = ("up", "down") if action == pond.UP else ("down", "up")
    slope = signed(grad_log_pi(action, CHANCES[pond.UP]))
    opening = (
        f"Half the time it hops {name}, where the slope is {slope}, and gets "
        f"{written(REWARDS[action])}."
    )
    if weight == 0:
        return f"{opening} That equals the baseline, so there is no nudge."
    side, favoured = ("above", name) if weight > 0 else ("below", other)
    way = "the right way" if favoured == "up" else "the wrong way"
    return f"{opening} That is {side} the baseline, so the nudge favours {favoured}: {way}."


def _variance_caption(baseline: float, variance: str) -> str:
    if baseline == AVERAGE:
        return (
            "With this baseline the two nudges are equal, so their variance is 0: no noise at all."
        )
    return (
        f"But the frog gets one nudge at a time, and those miss the mean. Their variance, the mean "
        f"squared miss, is {variance}. Drag the baseline: where does that noise vanish?"
    )


def _cure(baseline: float) -> str:
    best = f"b = {written(AVERAGE)}, the average reward"
    if baseline == AVERAGE:
        return f"The noise is gone at {best}."
    return f"Drag the baseline to {best}, and the noise will vanish."


def two_pads(settings: BaselineSettings) -> Figure:
    baseline = settings.baseline
    samples = _samples(baseline)
    mean = float(CHANCES @ samples)
    variance = num(_variance(baseline), 6)
    texts = {"b": written(baseline), "mean": written(mean), "variance": variance}
    texts |= {"down": operand(written(samples[0])), "up": operand(written(samples[1]))}
    dots = [
        dot(baseline, samples[pond.DOWN], "down:second", "this nudge, after down", labelled=False),
        dot(baseline, samples[pond.UP], "up:first", "this nudge, after up", labelled=False),
    ]
    noise = dot(baseline, _variance(baseline), "variance:discount", "this variance", labelled=False)
    nudges = {str(pad): f"g = {signed(samples[pad - 1])}" for pad in pond.NEXT[pond.START]}
    still = {
        "route": [pond.START],
        "chances": [CHANCES[pond.UP]],
        "baseline": f"baseline b = {texts['b']}",
        "marks": [dots, [noise]],
    }

    def sample(action: int) -> Frame:
        landing = pond.NEXT[pond.START][action]
        slope = grad_log_pi(action, CHANCES[pond.UP])
        values = {"reward": written(REWARDS[action]), "slope": operand(slope)}
        values["g"] = written(samples[action])
        working = "g = ({reward} − {b}) × {slope} = {g}".format_map(texts | values)
        tags = {pad: text for pad, text in nudges.items() if int(pad) <= landing}
        hop = {"route": [pond.START, landing], "hops": 1, "tags": tags}
        return Frame(
            _sample_caption(action, REWARDS[action] - baseline),
            "sample",
            texts | values,
            LISTING.line("return weights *"),
            still | hop | {"total": working, "totalTerm": "ink"},
            "up" if action == pond.UP else "down",
        )

    both = still | {"tags": nudges}
    measured = both | {"total": f"variance {variance}", "totalTerm": "variance:discount"}
    frames = [
        Frame(
            "The smallest pond has one hop. Down pays 10 and up pays 11, so up is a little better. "
            "The frog tosses a coin, and subtracts a baseline b from its reward.",
            "rule",
            texts,
            LISTING.line("weights = "),
            still,
            "two pads",
        ),
        sample(pond.DOWN),
        sample(pond.UP),
        Frame(
            f"The two nudges average {texts['mean']}, towards up. That is the true gradient, and "
            "no baseline changes it: what b takes from one nudge, it gives to the other.",
            "mean",
            texts,
            LISTING.line("mean = "),
            both,
            "mean",
        ),
        Frame(
            _variance_caption(baseline, variance),
            "variance",
            texts,
            LISTING.line("covariance = "),
            measured,
            "variance",
        ),
        Frame(
            f"{_cure(baseline)} What matters is not whether an action paid well, but whether it "
            "paid better than usual. "
            "What else can we take out of a weight?",
            "variance",
            texts,
            LISTING.line("weights = "),
            measured,
            "better than usual",
        ),
    ]
    data = {"pads": scenery.pads([0, *REWARDS]), "charts": [_chart(baseline)]}
    title = "A frog before two pads, with its two nudges and their variance against the baseline"
    return Figure(
        "gradient-baseline", title, "pond", data, frames, FORMULAS, LISTING.html, seconds=5
    )
