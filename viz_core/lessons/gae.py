"""GAE's backward recursion, a term at a time."""

from dataclasses import replace

import numpy as np

from viz_core.algorithms.gae import Estimate, Rollout, estimate, sum_backwards
from viz_core.algorithms.gae_mistakes import GAE_MISTAKES, mistaken_gae
from viz_core.lessons import trajectories
from viz_core.lessons.chart import Axis, Chart, Mark, Panel, dot
from viz_core.lessons.figure import Figure, Frame
from viz_core.lessons.mistakes import beside, mistake_choice
from viz_core.lessons.numerals import counted, num, operand
from viz_core.lessons.table import LONGEST_TEXT, MOST_STEPS, Row
from viz_core.lessons.working import Listing, formula
from viz_core.settings import Settings, choice, number, seed, slider, text

EXAMPLES = {
    "endings": "Both kinds of ending",
    "sparse": "One reward at the end",
    "limit": "A time limit",
    "surprise": "One bad surprise",
    "random": "A random batch",
    "real": "A real CartPole episode",
}


EXAMPLE_CONTROLS = {"random": ("length", "batch", "agent", "seed"), "real": ("seed",)}


class GaeSettings(Settings):
    example: str = choice("endings", "Trajectory", EXAMPLES)
    gamma: float = slider(0.9, "Discount γ", 0, 1, 0.01)
    lambda_: float = slider(0.8, "Trace λ", 0, 1, 0.01)
    mistake: str = mistake_choice(GAE_MISTAKES)
    seed: int = seed()
    length: int = slider(12, "Steps", 1, MOST_STEPS)
    batch: int = number(0, "Batch entry", 0, trajectories.ENVS - 1)
    agent: int = number(0, "Agent", 0, trajectories.AGENTS - 1)
    data: str = text("", LONGEST_TEXT)
    first: int = number(0, "First step", 0, 10**9)


LISTING = Listing(
    estimate,
    sum_backwards,
    terms={
        "reward": "rewards",
        "value": "values next_values bootstraps",
        "delta": "deltas",
        "advantage": "advantages following",
        "discount": "gamma lambda_ carries",
        "return": "returns",
    },
)
_DELTA = (
    r"«delta|\delta_{@t}» = «reward|@r» + «discount|@gamma» \cdot «value|@next» - «value|@v» ~~ = "
    r"«delta|@delta»"
)
_SUM = (
    r"«advantage|A_{@t}» = «delta|@delta» + «discount|@carry» \cdot «advantage|@next» ~~ = "
    r"«advantage|@a»"
)
FORMULAS = {
    "delta": formula(
        r"«delta|\delta_t» = «reward|r_t» + «discount|\gamma» \cdot «value|V(s_{t+1})» - "
        r"«value|V(s_t)»",
        _DELTA,
    ),
    "terminal": formula(
        r"«delta|\delta_t» = «reward|r_t» + «discount|\gamma» \cdot «value|0» - «value|V(s_t)»",
        _DELTA,
    ),
    "carry": formula(
        r"«advantage|A_t» = «delta|\delta_t» + «discount|\gamma\lambda» \cdot «advantage|A_{t+1}»",
        _SUM,
    ),
    "cut": formula(
        r"«advantage|A_t» = «delta|\delta_t» ~~ \quad\text{(nothing is carried back)}",
        r"«advantage|A_{@t}» = «advantage|@a»",
    ),
    "return": formula(
        r"«return|R_t» = «advantage|A_t» + «value|V(s_t)»",
        r"«return|R_{@t}» = «advantage|@a» + «value|@v» = «return|@ret»",
    ),
}
DERIVATION = r"""
The TD error $\delta_t = r_t + \gamma V(s_{t+1}) - V(s_t)$ says how much better one step went than
the critic expected. GAE adds up the errors that follow a step, each counting less than the last:

$$A_t = \sum_{l \ge 0} (\gamma\lambda)^l\,\delta_{t+l} = \delta_t + \gamma\lambda\,A_{t+1}$$

So one backward pass gives every advantage. At $\lambda = 0$ only $\delta_t$ is left. At
$\lambda = 1$ the values in between cancel, leaving the discounted return minus $V(s_t)$.

**Terminated:** the task ended, so the next state is worth 0. **Truncated:** a time limit cut the
episode short, so the critic's value of the true final state stands in for the rest. Either one
stops the sum, because the next row belongs to another episode.
"""
LAMBDAS = np.linspace(0, 1, 21)


def example_rows(settings: GaeSettings) -> list[Row]:
    """The trajectory as a table. A real episode comes from a worker instead."""
    if settings.data or settings.example != "random":
        return trajectories.TABLE.decode(settings.data or trajectories.WRITTEN[settings.example])
    batch = trajectories.random_batch(settings.seed, settings.length)
    return trajectories.rows_of(batch.at(slice(None), settings.batch, settings.agent))


def recursion(rollout: Rollout, settings: GaeSettings) -> Figure:
    result = estimate(rollout, settings.gamma, settings.lambda_)
    length = len(rollout.rewards)
    frames = [_delta_frame(rollout, result, settings, t) for t in range(length)]
    frames += [_advantage_frame(rollout, result, settings, t) for t in reversed(range(length))]
    frames.append(_return_frame(rollout, result, settings))
    table = {
        "reward": rollout.rewards,
        "value": rollout.values,
        "bootstrap": result.bootstraps,
        "terminated": rollout.terminated,
        "truncated": rollout.truncated,
        "delta": result.deltas,
        "carry": result.carries,
        "advantage": result.advantages,
        "return": result.returns,
    }
    picks = [2 * length - 1 - t for t in range(length)]
    data = {
        "table": table,
        "first": settings.first,
        "breakdown": _breakdown(rollout, result, settings),
        "picks": picks,
    }
    if mistake := GAE_MISTAKES.get(settings.mistake):
        wrong = mistaken_gae(rollout, mistake.forms[:1], settings.gamma, settings.lambda_)
        differs = ~np.isclose(wrong, result.advantages)
        data |= {"wrong": wrong, "differs": differs}
        for t, at in enumerate(picks):
            if differs[t]:
                frames[at] = beside(frames[at], mistake, num(wrong[t]), num(result.advantages[t]))
        if not differs.any():
            hidden = (
                f"Code that {mistake.does} gives the same numbers here: this trajectory cannot "
                f"reveal it."
            )
            frames[-1] = replace(frames[-1], caption=hidden)
    return Figure(
        "gae",
        "Rewards, values, TD errors and advantages for each step of a trajectory",
        "gae",
        data,
        frames,
        FORMULAS,
        LISTING.html,
        chapters=[
            (0, "TD errors"),
            (length, "advantages, from the last step back"),
            (2 * length, "returns"),
        ],
        seconds=1.8 if length <= 16 else 0.6,
    )


def _delta_frame(rollout: Rollout, result: Estimate, settings: GaeSettings, t: int) -> Frame:
    delta, step = result.deltas[t], t + settings.first
    if rollout.terminated[t]:
        caption = (
            f"The task ended at step {step}, so nothing follows and the next state counts as 0."
        )
    elif rollout.truncated[t]:
        caption = (
            f"Step {step} hit the time limit, but the task would have gone on, so we bootstrap "
            f"from the true final state, worth {num(result.bootstraps[t])}."
        )
    elif t == len(result.deltas) - 1:
        caption = (
            f"The data ends at step {step} but the episode does not, so the critic's "
            f"{num(result.bootstraps[t])} stands in for the rest."
        )
    elif num(delta) == "0":
        caption = f"Step {step} went just as the critic expected, so its TD error is 0."
    else:
        caption = (
            f"The critic expected {num(rollout.values[t])} at step {step}; the reward and the next "
            f"state were worth {num(abs(delta))} {'more' if delta > 0 else 'less'}: that is the "
            f"TD error."
        )
    values = {
        "t": str(step),
        "r": num(rollout.rewards[t]),
        "gamma": num(settings.gamma),
        "next": operand(result.bootstraps[t]),
        "v": operand(rollout.values[t]),
        "delta": num(delta),
    }
    kind, line = ("terminal", "bootstraps =") if rollout.terminated[t] else ("delta", "deltas =")
    return Frame(caption, kind, values, LISTING.line(line), {"phase": "delta", "t": t})


def _advantage_frame(rollout: Rollout, result: Estimate, settings: GaeSettings, t: int) -> Frame:
    step, show = t + settings.first, {"phase": "advantage", "t": t}
    values = {"t": str(step), "delta": num(result.deltas[t]), "a": num(result.advantages[t])}
    summing, cutting = LISTING.line("advantages[t] ="), LISTING.line("carries =")
    if t == len(result.deltas) - 1:
        caption = (
            f"Now backwards. No step comes after {step}, so its advantage is its own TD error."
        )
        return Frame(caption, "cut", values, summing, show)
    if rollout.terminated[t]:
        caption = (
            f"The episode ended at step {step}: what follows is another one, so the trace stops."
        )
        return Frame(caption, "cut", values, cutting, show)
    if rollout.truncated[t]:
        caption = (
            f"The episode hit its time limit at step {step}, so its TD error bootstraps "
            "but the trace stops."
        )
        return Frame(caption, "cut", values, cutting, show)
    caption = (
        f"Step {step} keeps its own TD error and inherits γλ = {num(result.carries[t])} of "
        f"step {step + 1}'s advantage, which already sums the errors after it."
    )
    values |= {"carry": num(result.carries[t]), "next": operand(result.advantages[t + 1])}
    return Frame(caption, "carry", values, summing, show)


def _return_frame(rollout: Rollout, result: Estimate, settings: GaeSettings) -> Frame:
    caption = (
        "An advantage is how far the critic fell short, so adding the value back gives the "
        "return that the critic trains towards. Pick any step to see what its advantage is made of."
    )
    values = {
        "t": str(settings.first),
        "a": num(result.advantages[0]),
        "v": operand(rollout.values[0]),
        "ret": num(result.returns[0]),
    }
    return Frame(caption, "return", values, LISTING.line("returns ="), {"phase": "return", "t": 0})


def _breakdown(
    rollout: Rollout, result: Estimate, settings: GaeSettings
) -> list[dict[str, object]]:
    """For each step, the later errors that make up its advantage, and that advantage against λ."""
    # The recursion is linear, so running it on one error at a time gives each one's share.
    shares = sum_backwards(np.diag(result.deltas), result.carries[:, None])
    repeated = Rollout._make(array[:, None].repeat(len(LAMBDAS), 1) for array in rollout)
    by_lambda = estimate(repeated, settings.gamma, LAMBDAS).advantages  # type: ignore[arg-type]
    ends = np.append(np.flatnonzero(rollout.terminated | rollout.truncated), len(shares) - 1)
    lambda_axis = Axis(low=0, high=1, ticks=[(0, "λ = 0"), (0.5, "0.5"), (1, "1")])
    breakdown: list[dict[str, object]] = []
    for t, advantage in enumerate(result.advantages):
        later = np.arange(t, ends[ends >= t][0] + 1)
        name, steps = f"A_{{{t + settings.first}}}", later + settings.first
        errors = [
            Mark("bars", steps, result.deltas[later], "delta", hollow=True, opacity=0.45),
            Mark("bars", steps, shares[t, later], "delta"),
        ]
        curve = [
            Mark("line", LAMBDAS, by_lambda[t], "advantage"),
            dot(settings.lambda_, advantage, "advantage"),
        ]
        panels = [
            Panel(f"{name}: shares of {counted(len(later), 'TD error')}", errors, Axis(whole=True)),
            Panel(f"{name} as λ goes from 0 to 1", curve, lambda_axis),
        ]
        breakdown.append({"reach": len(later), "panels": Chart(panels, stacked=True)})
    return breakdown
