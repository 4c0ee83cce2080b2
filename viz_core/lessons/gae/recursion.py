"""GAE's backward recursion, a term at a time."""

from bisect import bisect_left
from dataclasses import replace
from functools import partial
from operator import add

import numpy as np

from viz_core.algorithms.gae import Estimate, Rollout, estimate, sum_backwards
from viz_core.algorithms.gae_mistakes import GAE_MISTAKES, mistaken_gae
from viz_core.algorithms.inputs import Floats
from viz_core.figures.chart import Axis, Chart, Mark, Panel, dot
from viz_core.figures.figure import Figure, Frame
from viz_core.figures.formula import formula
from viz_core.figures.listing import Listing
from viz_core.figures.table import LONGEST_TEXT, MOST_STEPS, Row
from viz_core.lessons.gae import trajectories
from viz_core.lessons.mistakes import beside, mistake_choice, unrevealed
from viz_core.lessons.slow import results_of
from viz_core.numerals import (
    DIGITS,
    DUST,
    counted,
    digits_apart,
    exact,
    num,
    operand,
    true_sum,
    without_dust,
)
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
        "advantage": "advantages next_advantage",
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


def controls(settings: GaeSettings) -> list[str]:
    of_example = () if settings.data else EXAMPLE_CONTROLS.get(settings.example, ())
    return ["gamma", "lambda", "mistake", *of_example]


def example_rows(settings: GaeSettings) -> list[Row]:
    """The trajectory as a table."""
    if settings.data or settings.example in trajectories.WRITTEN:
        data = settings.data or trajectories.WRITTEN[settings.example]
        return trajectories.TABLE.decode(data, settings.first)
    if settings.example == "real":
        playing = partial(trajectories.real_episode, settings.seed)
        (episode,) = results_of("Training a critic…", [playing])
        return trajectories.rows_of(episode)
    batch = trajectories.random_batch(settings.seed, settings.length)
    return trajectories.rows_of(batch.at(slice(None), settings.batch, settings.agent))


def of_example(settings: GaeSettings) -> Figure:
    return recursion(trajectories.rollout_of(example_rows(settings), settings.first), settings)


def shown_estimate(rollout: Rollout, gamma: float, lambda_: float) -> Estimate:
    """GAE, with 0 wherever its terms cancel and leave only a rounding error."""
    result = estimate(rollout, gamma, lambda_)
    deltas = without_dust(result.deltas, np.abs(rollout.rewards) + np.abs(rollout.values))
    sizes = sum_backwards(np.abs(deltas), result.carries)
    advantages = without_dust(sum_backwards(deltas, result.carries), sizes)
    returns = without_dust(advantages + rollout.values, rollout.values)
    return replace(result, deltas=deltas, advantages=advantages, returns=returns)


def recursion(rollout: Rollout, settings: GaeSettings) -> Figure:
    result = shown_estimate(rollout, settings.gamma, settings.lambda_)
    length = len(rollout.rewards)
    mistake = GAE_MISTAKES.get(settings.mistake)
    wrong = _mistaken(rollout, result, settings) if mistake else result.advantages
    frames = [_delta_frame(rollout, result, settings, t) for t in range(length)]
    for t in reversed(range(length)):
        digits = digits_apart(wrong[t], result.advantages[t])
        frame = _advantage_frame(rollout, result, settings, t, digits)
        if mistake and wrong[t] != result.advantages[t]:
            buggy = num(wrong[t], digits)
            frame = replace(frame, values={**frame.values, "wrong": buggy})
            frame = beside(frame, mistake, buggy, frame.values["a"])
        frames.append(frame)
    frames.append(_return_frame(rollout, result, settings))
    if mistake and (wrong == result.advantages).all():
        frames[-1] = unrevealed(frames[-1], mistake)

    numbers = {
        "reward": rollout.rewards,
        "value": rollout.values,
        "V′": result.bootstraps,
        "TD error": result.deltas,
        "advantage": result.advantages,
        "return": result.returns,
    }
    if mistake:
        numbers["with the bug"] = wrong
    endings = {"terminated": rollout.terminated, "time limit": rollout.truncated}
    data = {
        "table": numbers | endings | {"γλ": result.carries},
        "texts": {name: list(map(num, column.tolist())) for name, column in numbers.items()},
        "wrong": wrong if mistake else None,
        "first": settings.first,
        "breakdown": _breakdown(rollout, result, settings),
        "picks": [2 * length - 1 - t for t in range(length)],
    }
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


def _mistaken(rollout: Rollout, result: Estimate, settings: GaeSettings) -> Floats:
    """The advantages of code with the mistake: exactly the right ones, where it does no harm."""
    form = GAE_MISTAKES[settings.mistake].forms[:1]
    wrong = mistaken_gae(rollout, form, settings.gamma, settings.lambda_)
    size = np.abs([rollout.rewards, rollout.values]).max()
    harmless = np.isclose(wrong, result.advantages, rtol=1e-5, atol=DUST * size)
    return np.where(harmless, result.advantages, without_dust(wrong, size))


def _delta_frame(rollout: Rollout, result: Estimate, settings: GaeSettings, t: int) -> Frame:
    step = t + settings.first
    is_last = t == len(result.deltas) - 1
    reward, gamma, next_value, value, delta = true_sum(
        lambda reward, gamma, next_value, value: reward + gamma * next_value - value,
        result.deltas[t],
        rollout.rewards[t],
        exact(settings.gamma),
        result.bootstraps[t],
        rollout.values[t],
    )
    stops = is_last or rollout.terminated[t] or rollout.truncated[t]
    in_next_row = not stops and result.bootstraps[t] == rollout.values[t + 1]
    if rollout.terminated[t]:
        caption = (
            f"The task ended at step {step}, so nothing follows and the next state counts as 0."
        )
    elif settings.gamma == 0:
        caption = (
            f"At γ = 0 the next state counts for nothing, so step {step}'s TD error is its reward "
            "minus its value."
        )
    elif rollout.truncated[t]:
        caption = (
            f"Step {step} hit the time limit, but the task would have gone on, so we bootstrap "
            f"from the true final state, worth {next_value}."
        )
    elif is_last:
        caption = (
            f"The data ends at step {step} but the episode does not, so the critic's "
            f"{next_value} stands in for the rest."
        )
    elif not in_next_row:
        caption = (
            f"The data gives step {step} a next value of its own, V′ = {next_value}, which is used "
            "in place of the next row's value."
        )
    elif delta == "0":
        caption = f"Step {step} went just as the critic expected, so its TD error is 0."
    else:
        gap = f"{delta[1:]} less" if delta.startswith("−") else f"{delta} more"
        caption = (
            f"The critic expected {value} at step {step}; the reward and the discounted next "
            f"state were worth {gap}: that is the TD error."
        )
    if t == 0 and settings.first:
        caption = f"The steps before {step} are left out. {caption}"
    values = {
        "t": str(step),
        "r": reward,
        "gamma": gamma,
        "next": operand(next_value),
        "v": operand(value),
        "delta": delta,
    }
    if rollout.terminated[t]:
        kind = "terminal"
        line = LISTING.line("bootstraps =")
    else:
        kind = "delta"
        line = LISTING.line("deltas =")
    show = {"phase": "delta", "t": t, "inNextRow": in_next_row}
    return Frame(caption, kind, values, line, show, f"TD error {t}")


def advantage_sum(result: Estimate, t: int, digits: int = DIGITS) -> list[str]:
    """The texts of δ, γλ and the next advantage, then of step t's, which they add up to."""
    return true_sum(
        lambda delta, carry, next_advantage: delta + carry * next_advantage,
        result.advantages[t],
        result.deltas[t],
        exact(result.carries[t]),
        result.advantages[t + 1],
        digits=digits,
    )


def _advantage_frame(
    rollout: Rollout, result: Estimate, settings: GaeSettings, t: int, digits: int
) -> Frame:
    step = t + settings.first
    name = f"advantage {t}"
    show = {"phase": "advantage", "t": t}
    summing = LISTING.line("advantages[t] =")
    cutting = LISTING.line("carries =")

    def cut(caption: str, line: int) -> Frame:
        own = num(result.advantages[t], digits)
        return Frame(caption, "cut", {"t": str(step), "delta": own, "a": own}, line, show, name)

    if t == len(result.deltas) - 1:
        caption = (
            f"Now backwards. No step comes after {step}, so its advantage is its own TD error."
        )
        return cut(caption, summing)
    if rollout.terminated[t]:
        caption = (
            f"The episode ended at step {step}: what follows is another one, so the trace stops."
        )
        return cut(caption, cutting)
    if rollout.truncated[t]:
        caption = (
            f"The episode hit its time limit at step {step}: what follows is another one, so the "
            "trace stops here too."
        )
        return cut(caption, cutting)
    delta, carry, next_advantage, advantage = advantage_sum(result, t, digits)
    if carry == "0":
        caption = f"With γλ = 0, step {step} inherits nothing: its advantage is its own TD error."
    else:
        caption = (
            f"Step {step} keeps its own TD error and inherits γλ = {carry} of step {step + 1}'s "
            "advantage, which already sums the errors from there on."
        )
    values = {
        "t": str(step),
        "delta": delta,
        "carry": carry,
        "next": operand(next_advantage),
        "a": advantage,
    }
    return Frame(caption, "carry", values, summing, show, name)


def _return_frame(rollout: Rollout, result: Estimate, settings: GaeSettings) -> Frame:
    caption = (
        "An advantage is measured from the critic's value, so adding the value back gives the "
        "return that the critic trains towards. Pick any step to see what its advantage is made of."
    )
    advantage, value, total = true_sum(
        add, result.returns[0], result.advantages[0], rollout.values[0]
    )
    values = {"t": str(settings.first), "a": advantage, "v": operand(value), "ret": total}
    show = {"phase": "return", "t": 0}
    return Frame(caption, "return", values, LISTING.line("returns ="), show, "returns")


def _breakdown(rollout: Rollout, result: Estimate, settings: GaeSettings) -> dict[str, object]:
    """For each step, the later errors that make up its advantage, and that advantage against λ.

    The chart is sent once, and the scene puts one step's numbers in it.
    """
    # The recursion is linear, so running it on one error at a time gives each one's share.
    shares = sum_backwards(np.diag(result.deltas), result.carries[:, None])
    repeated = Rollout._make(array[:, None].repeat(len(LAMBDAS), 1) for array in rollout)
    by_lambda = shown_estimate(repeated, settings.gamma, LAMBDAS).advantages  # type: ignore[arg-type]
    ends = [*np.flatnonzero(rollout.terminated | rollout.truncated).tolist(), len(shares) - 1]
    steps = []
    for t in range(len(shares)):
        own = shares[t, t : ends[bisect_left(ends, t)] + 1]
        name = f"A_{{{t + settings.first}}}"
        titles = [
            f"{name}: shares of {counted(len(own), 'TD error')}",
            f"{name} as λ goes from 0 to 1",
        ]
        steps.append({"name": name, "titles": titles, "shares": own})
    errors = [
        Mark("bars", [], [], "delta", "TD error", hollow=True, opacity=0.45, labelled=False),
        Mark("bars", [], [], "delta", "share", labelled=False),
    ]
    curve = [
        Mark("line", LAMBDAS, [], "advantage"),
        dot(settings.lambda_, 0, "advantage", labelled=False),
    ]
    lambda_axis = Axis(low=0, high=1, ticks=[(0, "λ = 0"), (0.5, "0.5"), (1, "1")])
    panels = [Panel("", errors, Axis(whole=True)), Panel("", curve, lambda_axis)]
    return {"chart": Chart(panels, stacked=True), "steps": steps, "byLambda": by_lambda}
