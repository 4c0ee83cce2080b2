"""The four weights of the policy gradient, and the cloud of sampled gradients that each gives."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from viz_core.algorithms.inputs import Flags, Floats, Ints
from viz_core.algorithms.policy_gradient import episode_gradient, four_weights
from viz_core.envs import pond
from viz_core.figures.chart import DASHED, Axis, Chart, Mark, Panel
from viz_core.figures.figure import Figure, Frame
from viz_core.figures.formula import formula
from viz_core.figures.listing import Listing
from viz_core.lessons.gradient import clouds, scenery
from viz_core.lessons.gradient.clouds import BATCH, DOTS, WATCHED, Cloud
from viz_core.lessons.gradient.scenery import signed, written
from viz_core.numerals import num, operand, told_apart
from viz_core.settings import Settings, seed, slider


class WeightSettings(Settings):
    added: float = scenery.bonus()  # not `bonus`, which the first view leaves at 100
    critic_error: float = slider(
        2.0,
        "The critic's error",
        0,
        8,
        0.5,
        "By how much it overrates a pad against the one above.",
    )
    seed: int = seed(scenery.SEED)


class Weight(NamedTuple):
    name: str
    term: str
    line: str
    """Of the listing."""


WEIGHTS = (
    Weight("return", "return", "episode_return = "),
    Weight("reward to go", "to_go:entropy", "reward_to_go = "),
    Weight("minus a baseline", "advantage", "advantage = "),
    Weight("TD error", "delta", "td_error = "),
)
RETURN, TO_GO, BASELINE, TD = range(4)
FAR, USUAL, NEAR = range(3)
"""The charts. Without a bonus, the first two are the same."""
WIDE, CLOSE = (-2.0, 3.5), (-0.8, 2.0)
"""The range of both axes. It stays the same from weight to weight, so that clouds can be compared."""
ZOOMS = (1, 2, 5, 10, 20, 50)
"""How many times wider the range may get, to hold the clouds that a bonus swells."""

LISTING = Listing(
    four_weights,
    episode_gradient,
    terms={
        "reward": "rewards",
        "return": "episode_return",
        "to_go:entropy": "reward_to_go",
        "advantage": "advantage",
        "delta": "td_error",
        "value": "values",
    },
)
_RULE = r"g = \textstyle\sum_t w_t \,\nabla \text{log}\, «policy|\pi»(a_t \mid s_t)"
_LATER = "«reward|@r1» + «reward|@r2» + «reward|@r3»"
_AT_X = r"\text{the hop from X:}\quad ~~ w ="
FORMULAS = {
    "rule": formula(_RULE, r"w_t = \text{the weight of hop } t"),
    "return": formula(r"w_t = «return|G»", rf"{_AT_X} «reward|@r0» + {_LATER} ~~ = «return|@w»"),
    "reward to go": formula(
        r"w_t = «to_go:entropy|G_t» = «reward|r_t» + «reward|r_{t+1}» + \ldots",
        rf"{_AT_X} {_LATER} ~~ = «to_go:entropy|@w»",
    ),
    "critic": formula(
        r"«value|V(s_t)» \approx \text{the mean of } «to_go:entropy|G_t»",
        r"«value|V(\text{X})» = «value|@value»",
    ),
    "minus a baseline": formula(
        r"w_t = «advantage|A_t» = «to_go:entropy|G_t» - «value|V(s_t)»",
        rf"{_AT_X} «to_go:entropy|@togo» - «value|@value» = «advantage|@w»",
    ),
    "TD error": formula(
        r"w_t = «delta|\delta_t» = «reward|r_t» + «value|V(s_{t+1})» - «value|V(s_t)»",
        rf"{_AT_X} «reward|@r1» + «value|@next» - «value|@value» = «delta|@w»",
    ),
    "choice": formula(
        r"«advantage|A_t»: \text{ real rewards to the end}",
        r"«delta|\delta_t»: \text{ one real reward, then a guess}",
    ),
}
NOTES = rf"""
The policy is the untrained one, with every chance at 50%, and $\gamma = 1$. The gradient has an entry
for each pad; the picture shows those of X and Y.

Each dot averages {BATCH} sampled episodes, and all four weights use the same episodes. Everything else
is exact, from a sum over the sixteen episodes that can happen. A ring lies two standard deviations
from its cloud's centre. A variance is a dot's mean squared distance from that centre.

**Why the centre stays put.** Averaged over the actions, $\nabla \log \pi(a \mid s)$ is 0. So anything
that is settled before the action is chosen drops out of the mean: the earlier rewards, and any
baseline $V(s_t)$, right or wrong. The bonus drops out too, but only because every episode has four
hops. Where the agent can make an episode longer, a bonus for each step changes what is best.

**Why the TD error can be biased.** $V(s_{{t+1}})$ depends on the action, so an error in it does not drop
out.

This critic is the true value, bonus included, plus the error that you set. A real one is learned from
the same episodes as the policy. That each weight beats the last is usual, but not a theorem.
"""


@cache
def _variances_without_bonus() -> list[float]:
    return [cloud.variance for cloud in clouds.clouds(clouds.sample(0, 1), 0, 0)]


def _episode(actions: Ints) -> Ints:
    """The actions `(HOPS, 1)` of the first sampled episode that visits both watched pads."""
    visits = np.isin(pond.routes(actions), WATCHED).sum(axis=0)
    return actions[:, [visits.argmax()]]


def _ring(cloud: Cloud, weight: Weight, **style: Any) -> Mark:
    """Two standard deviations from the centre."""
    variances, directions = np.linalg.eigh(cloud.covariance)
    angles = np.linspace(0, 2 * np.pi, 37)
    circle = np.array([np.cos(angles), np.sin(angles)])
    x, y = cloud.centre[:, None] + 2 * directions * np.sqrt(variances.clip(0)) @ circle
    name = f"{weight.name}: two standard deviations"
    return Mark("line", x.round(3), y.round(3), weight.term, name, labelled=False, **style)


def _is_outside(cloud: Cloud, span: tuple[float, float]) -> Flags:
    low, high = span
    return np.asarray(((cloud.dots < low) | (cloud.dots > high)).any(axis=1))


def _marks(found: list[Cloud], stage: int, span: tuple[float, float]) -> list[Mark]:
    """A weight's dots and ring, and the rings before it. Dots off the chart rest on its edge."""
    cloud, weight = found[stage], WEIGHTS[stage]
    outside = _is_outside(cloud, span)
    x, y = np.where(outside, np.nan, cloud.dots.T).round(3)
    edge_x, edge_y = cloud.dots[outside].clip(*span).T.round(3)
    first = BASELINE if span == CLOSE else RETURN
    quiet: dict[str, Any] = {"term": weight.term, "width": 2.8, "labelled": False}
    return [
        Mark("points", x, y, name=weight.name, opacity=0.5, **quiet),
        Mark("points", edge_x, edge_y, name="off the chart", hollow=True, **quiet),
        _ring(cloud, weight, width=2),
        Mark("points", cloud.centre[:1], cloud.centre[1:], "ink", "centre", 3.5, labelled=False),
        *(_ring(found[i], WEIGHTS[i], width=1.2, dash=DASHED) for i in range(first, stage)),
    ]


def _aside(outside: int) -> str:
    if outside:
        return f"Off the chart: {outside} of {DOTS} dots"
    return "Rings: two standard deviations"


def _zoom(cloud: Cloud) -> int:
    """The least at which the chart holds nearly all of this cloud."""
    reach = 2.5 * np.sqrt(cloud.covariance.diagonal().max())
    return next(zoom for zoom in ZOOMS if 2 * reach <= zoom * (WIDE[1] - WIDE[0]))


def _target(title: str, gradient: Floats, span: tuple[float, float]) -> Chart:
    x, y = gradient
    low, high = span
    across, along = [low, high, np.nan, x, x], [y, y, np.nan, low, high]
    cross = Mark(
        "line", np.array(across), np.array(along), "gradient:objective", "exact gradient", 1.3
    )
    axes = Axis("nudge towards up on X", *span), Axis("nudge towards up on Y", *span)
    return Chart([Panel(title, [cross], *axes)], 1)


def _change(before: Cloud, after: Cloud) -> str:
    old, new = told_apart(before.variance, after.variance)
    verb = "falls" if after.variance < before.variance else "rises"
    return f"the variance {verb} from {old} to {new}"


def _return_caption(found: list[Cloud], bonus: float) -> str:
    variance = num(found[RETURN].variance)
    opening = (
        "The first weight is the return, the same for every hop. Each dot is the gradient that "
        f"{BATCH} episodes suggest."
    )
    if bonus:
        return (
            f"{opening} The dots are right on average, but the bonus swells their cloud: its "
            f"variance is {variance}, not {num(_variances_without_bonus()[RETURN])}."
        )
    return f"{opening} The dots are right on average, but noisy: their variance is {variance}."


def _bias_caption(found: list[Cloud]) -> str:
    centre = found[TD].centre
    bias = round(float(np.linalg.norm(centre - found[RETURN].centre)), 8)
    if not bias:
        return (
            "Close up, the TD error's cloud is centred too, but only because this critic is exactly "
            "right. No real one is. Raise the critic's error, and watch the cloud slide."
        )
    wrong_way = (
        " On average it even nudges both pads the wrong way." if centre.max() < -1e-8 else ""
    )
    return (
        f"But look closely: the TD error's cloud is off centre by {num(bias)}, because it believes "
        f"a wrong critic. That is bias, and no number of episodes averages it away.{wrong_way}"
    )


def _critic_caption(error: float) -> str:
    quality = "overrates low pads and underrates high ones" if error else "is exactly right"
    return (
        "For the next weight we need a critic. It guesses each pad's value V: the reward to go "
        f"that the frog averages from there. This critic {quality}."
    )


def four_clouds(settings: WeightSettings) -> Figure:
    bonus, error = settings.added, settings.critic_error
    actions = clouds.sample(settings.seed)
    found = clouds.clouds(actions, bonus, error)
    episode = _episode(actions)
    route = pond.routes(episode)[:, 0].tolist()
    weights = clouds.weights(episode, bonus, error)[..., 0].T
    critic = clouds.critic(bonus, error)
    pays = pond.with_bonus(bonus)
    values = {f"r{t}": operand(written(pays[pad])) for t, pad in enumerate(route[1:])}
    values["togo"] = written(weights[TO_GO, 1])
    values["value"], values["next"] = (operand(written(critic[pad])) for pad in WATCHED)
    tags = {str(pad): f"V = {written(critic[pad])}" for pad in route[:-1]}
    scene = {"route": route, "ringed": dict(zip(map(str, WATCHED), "XY", strict=True))}

    zoom = _zoom(found[RETURN])
    middle, half = sum(WIDE) / 2, zoom * (WIDE[1] - WIDE[0]) / 2
    spans = [(middle - half, middle + half), WIDE, CLOSE]
    titles = [f"Zoomed out × {zoom}" if zoom > 1 else "Estimates", "Estimates", "Close up"]

    def frame(name: str, caption: str, stage: int, key: str = "", chart: int = FAR) -> Frame:
        weight = WEIGHTS[stage]
        span = spans[chart]
        show = scene | {
            "heading": f"weight: {weight.name}",
            "chips": [signed(each) for each in weights[stage]],
            "weights": weights[stage],
            "term": weight.term,
            "stage": stage,
            "chart": chart,
            "marks": [_marks(found, stage, span)],
            "aside": _aside(int(_is_outside(found[stage], span).sum())),
        }
        if key == "critic" or stage >= BASELINE:
            show |= {"tags": tags, "tagTerm": "value"}
        texts = values | {"w": written(weights[stage, 1])}
        line = LISTING.line(WEIGHTS[BASELINE].line if key == "critic" else weight.line)
        return Frame(caption, key or weight.name, texts, line, show, name)

    experiment = "Now add 100 to every reward: which of the four clouds grow?"
    if bonus:
        experiment = "It cancels the bonus too, so only the first two clouds grew."
    frames = [
        Frame(
            "The crossed lines mark the untrained frog's exact gradient for two pads, X and Y. The "
            "frog can only estimate it, from episodes like this one, by giving each hop's nudge a "
            "weight. We try four.",
            "rule",
            line=LISTING.line("nudges = "),
            show=scene,
            name="exact",
        ),
        frame("return", _return_caption(found, bonus), RETURN),
        frame(
            "reward to go",
            "A hop cannot change the rewards that came before it. The second weight, the reward to go, "
            f"leaves those out. The centre stays put, and {_change(found[RETURN], found[TO_GO])}.",
            TO_GO,
        ),
        frame("critic", _critic_caption(error), TO_GO, "critic"),
        frame(
            "baseline",
            "The third weight subtracts the pad's value as a baseline. Even a wrong baseline cannot move "
            f"the centre, and {_change(found[TO_GO], found[BASELINE])}. {experiment}",
            BASELINE,
        ),
        frame(
            "advantage",
            "This weight estimates the advantage: how much better a hop is than usual from its pad. "
            "We want it because it keeps what the choice changed, and drops what would have come "
            "anyway.",
            BASELINE,
            chart=USUAL,
        ),
        frame(
            "TD error",
            "Later hops still add their luck. The fourth weight, the temporal-difference (TD) error, keeps "
            f"one real reward and lets the critic guess the rest: {_change(found[BASELINE], found[TD])}.",
            TD,
            chart=USUAL,
        ),
        frame("bias", _bias_caption(found), TD, chart=NEAR),
        frame(
            "which to trust",
            "Real rewards bring noise, and a wrong critic brings bias. How far should an advantage "
            "trust each? Generalised advantage estimation (GAE), the next lesson, blends the "
            "last two weights.",
            TD,
            "choice",
            chart=NEAR,
        ),
    ]
    largest = max(cloud.variance for cloud in found)
    ladder = [
        {
            "name": weight.name,
            "term": weight.term,
            "variance": cloud.variance,
            "share": cloud.variance / largest,
            "label": num(cloud.variance),
        }
        for weight, cloud in zip(WEIGHTS, found, strict=True)
    ]
    data = {
        "pads": scenery.pads(pond.FLIES, bonus),
        "charts": [
            _target(name, found[RETURN].centre, span)
            for name, span in zip(titles, spans, strict=True)
        ],
        "ladder": ladder,
        "values": critic,
    }
    title = "One episode with each hop's weight, and sampled gradients round the exact one"
    return Figure(
        "gradient-weights", title, "pond", data, frames, FORMULAS, LISTING.html, seconds=6
    )
