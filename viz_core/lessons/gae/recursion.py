"""GAE's backward recursion, a term at a time."""

from dataclasses import replace
from functools import partial
from operator import add
from typing import NamedTuple

import numpy as np

from viz_core.algorithms.gae import Estimate, Rollout, estimate, sum_backwards
from viz_core.algorithms.gae_mistakes import GAE_MISTAKES, mistaken_gae
from viz_core.algorithms.inputs import Flags, Floats
from viz_core.algorithms.metrics import score
from viz_core.figures.figure import Figure, Frame
from viz_core.figures.formula import formula
from viz_core.figures.listing import Listing
from viz_core.figures.table import LARGEST_NUMBER, LONGEST_TEXT, MOST_STEPS, Row
from viz_core.lessons.film import Film
from viz_core.lessons.gae import episodes, trajectories, unknowns, yours
from viz_core.lessons.gae.breakdown import breakdown
from viz_core.lessons.gae.shown_estimate import known_estimate
from viz_core.lessons.gae.unknowns import UNKNOWN, shown, shown_sum
from viz_core.lessons.gae.yours import YourAdvantages
from viz_core.lessons.mistakes import beside, mistake_choice, unrevealed
from viz_core.lessons.slow import results_of
from viz_core.numerals import DIGITS, DUST, digits_apart, exact, operand, without_dust
from viz_core.settings import Settings, choice, number, seed, slider, text

EXAMPLES = {
    "endings": "Both kinds of ending",
    "short": "A pole that soon falls",
    "sparse": "One reward at the end",
    "limit": "A time limit",
    "surprise": "One bad surprise",
    "random": "A random batch",
    "real": "A real CartPole episode",
}


EXAMPLE_CONTROLS = {
    "random": ("length", "batch", "agent", "seed"),
    "real": ("seed",),
    "short": ("seed",),
}


GAMMA_HELP = "A reward is multiplied by γ for each step that it lies ahead."


class GaeSettings(Settings):
    example: str = choice("endings", "Trajectory", EXAMPLES)
    gamma: float = slider(0.9, "Discount γ", 0, 1, 0.01, GAMMA_HELP)
    lambda_: float = slider(
        0.8, "Trace λ", 0, 1, 0.01, "At 0 an advantage trusts the critic; at 1, the real rewards."
    )
    mistake: str = mistake_choice(GAE_MISTAKES)
    seed: int = seed()
    length: int = slider(12, "Steps", 1, MOST_STEPS)
    batch: int = number(0, "Batch entry", 0, trajectories.ENVS - 1)
    agent: int = number(0, "Agent", 0, trajectories.AGENTS - 1)
    data: str = text("", LONGEST_TEXT)
    first: int = number(0, "First step", 0, 2 * 10**9)
    yours: str = text("", LONGEST_TEXT)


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
    "blend": formula(
        r"\lambda = 0: ~~ \quad «advantage|\text{advantage}» \;=\; «delta|\text{TD error}»",
        r"\lambda = 1: ~~ \quad «advantage|\text{advantage}» = «return|\text{return}» - "
        r"«value|\text{value}»",
    ),
    "discount": formula(
        r"«return|G_t» = «reward|r_t» + «discount|\gamma»\,«reward|r_{t+1}» + "
        r"«discount|\gamma^2»\,«reward|r_{t+2}» + \dots",
        r"«discount|\gamma = @gamma» \text{ gives } «return|G_{@t}» = «return|@total»",
    ),
    "critic": formula(
        r"«value|V(s_t)» \;\text{guesses}\; «return|G_t»",
        r"«value|V(s_{@t})» = «value|@v»",
    ),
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

**Terminated:** the task ended, so the next state is worth 0. **Time limit:** the episode was cut
short (`truncated`, in code), so the critic's value of the true final state stands in for the rest.
Either one stops the sum, because the next row belongs to another episode.

The critic of "A pole that soon falls" plays on at random from each state 200 times, and averages the
returns at γ = 0.9. That of "A real CartPole episode" is a network that has trained for two updates.
"""
BLEND = (
    "GAE blends the return, which is noisy, with the temporal-difference (TD) error, which trusts "
    "the critic's value: its guess of the reward still to come."
)
RINGS = "Click a ring to end the episode there."
MOST_DIGITS_IN_A_ROW = 5


class SecondRow(NamedTuple):
    """Other advantages, which stand under the right ones."""

    name: str
    brief: str
    numbers: Floats
    differs: Flags
    printed: Flags


def controls(settings: GaeSettings) -> list[str]:
    is_brought = settings.data or settings.yours
    of_example = () if is_brought else EXAMPLE_CONTROLS.get(settings.example, ())
    return ["gamma", "lambda", "mistake", *of_example]


def example_rows(settings: GaeSettings) -> list[Row]:
    """The trajectory as a table."""
    if settings.yours and not settings.data:
        return YourAdvantages.read(settings.yours).rows
    if settings.data or settings.example in trajectories.WRITTEN:
        data = settings.data or trajectories.WRITTEN[settings.example]
        return trajectories.TABLE.decode(data, settings.first)
    if episode := _episode(settings):
        return trajectories.rows_of(episode.rollout)
    batch = trajectories.random_batch(settings.seed, settings.length)
    return trajectories.rows_of(batch.at(slice(None), settings.batch, settings.agent))


def _episode(settings: GaeSettings) -> episodes.Episode | None:
    """What was really played. A table that has been edited or brought belongs to no episode."""
    if settings.data or settings.yours:
        return None
    if settings.example == "real":
        playing = partial(episodes.real_episode, settings.seed)
        return results_of("Training a critic…", [playing])[0]
    return episodes.short_episode(settings.seed) if settings.example == "short" else None


def of_example(settings: GaeSettings) -> Figure:
    episode = _episode(settings)
    rollout = trajectories.rollout_of(example_rows(settings), settings.first)
    return recursion(rollout, settings, episode.film if episode else None)


def recursion(rollout: Rollout, settings: GaeSettings, film: Film | None = None) -> Figure:
    brought = YourAdvantages.shown(settings)
    after = brought.carried_in if brought else None
    result = known_estimate(rollout, settings.gamma, settings.lambda_, after or 0.0)
    length = len(rollout.rewards)
    mistake = GAE_MISTAKES.get(settings.mistake)
    second = _second_row(rollout, result, settings, brought)
    pushes = [f"push {action}" for action in film.actions] if film else [""] * length
    # Links count the frames of the other examples, so those have no room for an opening.
    opening = _opening(rollout, settings) if film and settings.example == "short" else []
    frames = [_delta_frame(rollout, result, settings, t, after, pushes[t]) for t in range(length)]
    if not (opening or settings.data or settings.yours):
        frames[0] = replace(frames[0], caption=f"{BLEND} {frames[0].caption}")
    apart = _digits_apart(second, result.advantages) if second else {}
    for t in reversed(range(length)):
        digits = apart.get(t, DIGITS)
        frame = _advantage_frame(rollout, result, settings, t, digits, after)
        if opening and not result.deltas[t + 1 :].any():
            frame = _foreseen(frame, result.deltas.item(t) == 0, t == length - 1)
        frame = _with_verdict(frame, pushes[t] or "action")
        if brought and second:
            frame = yours.beside(frame, brought, rollout, digits)
        elif mistake and second and second.differs[t]:
            buggy = shown(second.numbers[t], digits)
            frame = replace(frame, values={**frame.values, "wrong": buggy})
            frame = beside(frame, mistake, buggy, frame.values["a"])
        frames.append(frame)
    frames.append(_return_frame(rollout, result, settings))
    if mistake and second and (second.numbers == result.advantages).all():
        frames[-1] = unrevealed(frames[-1], mistake)

    numbers = {
        "reward": rollout.rewards,
        "value": rollout.values,
        "V′": result.bootstraps,
        "TD error": result.deltas,
        "advantage": result.advantages,
        "return": result.returns,
    }
    if second:
        numbers[second.name] = second.numbers
    if after is not None:
        numbers["carried in"] = np.append(np.full(length - 1, np.nan), after)
    texts = {name: list(map(shown, column.tolist())) for name, column in numbers.items()}
    for name in ("advantage", second.name) if second else ():
        for t, digits in apart.items():
            texts[name][t] = shown(numbers[name][t], min(digits, MOST_DIGITS_IN_A_ROW))
    endings = {"terminated": rollout.terminated, "time limit": rollout.truncated}
    actions = {"action": film.actions} if film else {}
    data = {
        "table": numbers | endings | {"γλ": result.carries} | actions,
        "texts": texts,
        "second": second and second._asdict(),
        "onward": None if after is None else f"A_{{{settings.first + length}}}",
        "first": settings.first,
        "breakdown": breakdown(
            rollout, result, settings.gamma, settings.lambda_, settings.first, after
        ),
        "picks": [len(opening) + 2 * length - 1 - t for t in range(length)],
        "film": film,
    }
    return Figure(
        "gae",
        "Rewards, values, TD errors and advantages for each step of a trajectory",
        "gae",
        data,
        opening + frames,
        FORMULAS,
        LISTING.html,
        chapters=[
            (0, "TD errors"),
            (len(opening) + length, "advantages, from the last step back"),
            (len(opening) + 2 * length, "targets"),
        ],
        seconds=1.8 if length <= 16 else 0.6,
        world=film.world if film else "",
    )


def _opening(rollout: Rollout, settings: GaeSettings) -> list[Frame]:
    """The scene is set for a reader who has just met the return and the TD error."""
    question = (
        "This agent pushes a cart at random, and earns 1 a step until its pole leans too far. Which "
        "pushes were good? The return is an unbiased but noisy judge. The temporal-difference (TD) "
        "error is quiet, but only as right as the critic. GAE blends the two."
    )
    discount = (
        "The frog counted every reward in full. From now on, a reward is multiplied by the "
        "discount γ once for each step that it lies ahead. A γ below 1 plays down the far "
        "future, which owes little to this push."
    )
    critic = (
        "The critic guesses each state's discounted reward to go. That guess is the state's value V, "
        "and V′ is the next state's. It is high while the pole is upright, and low just before the "
        "fall."
    )
    total = score(rollout.rewards.tolist(), [settings.gamma] * len(rollout.rewards)).total
    discounted = {"t": str(settings.first), "gamma": exact(settings.gamma), "total": shown(total)}
    values = {"t": str(settings.first), "v": shown(rollout.values[0])}
    summing = LISTING.line("advantages = sum_backwards")
    reading = LISTING.line("= rollout")
    return [
        Frame(
            question, "blend", {}, summing, {"phase": "agent", "t": 0, "hint": RINGS}, "the episode"
        ),
        Frame(
            discount, "discount", discounted, reading, {"phase": "reward", "t": 0}, "the discount"
        ),
        Frame(critic, "critic", values, reading, {"phase": "value", "t": 0}, "the critic"),
    ]


def _foreseen(frame: Frame, is_expected: bool, is_last: bool) -> Frame:
    """A step after which all TD errors are 0. The recursion waits for one with something to add."""
    step, advantage = frame.values["t"], frame.values["a"]
    caption = f"Step {step} holds the last surprise, so its advantage is its own TD error."
    if is_last:
        caption = (
            f"Now backwards. By step {step} no push could save the pole, and the critic knew it. "
            "The last step's advantage is its own TD error."
        )
    elif is_expected:
        caption = f"At step {step} too, the critic saw the fall coming, so there is no surprise to add up."
    values = {"t": step, "delta": advantage, "a": advantage}
    show = {**frame.show, "pictured": is_expected}
    return replace(frame, caption=caption, formula="cut", values=values, show=show)


def _with_verdict(frame: Frame, action: str) -> Frame:
    """Says what a step's advantage means for the action that was taken."""
    advantage = frame.values["a"]
    if advantage == UNKNOWN:
        return frame
    if advantage == "0":
        verdict = f"That comes to 0, so this {action} is made neither likelier nor less likely."
    else:
        change = "less likely" if advantage.startswith("−") else "likelier"
        verdict = f"That comes to {advantage}, so this {action} is made {change}."
    return replace(frame, caption=f"{frame.caption} {verdict}")


def _second_row(
    rollout: Rollout, result: Estimate, settings: GaeSettings, brought: YourAdvantages | None
) -> SecondRow | None:
    if brought and brought.advantages:
        numbers = brought.numbers
        blamed = np.array([source is not None for source in brought.sources])
        differs = blamed & (numbers != result.advantages) & ~np.isnan(numbers)
        name = yours.WORDINGS[brought.kind].column
        return SecondRow(name, "you", numbers, differs, ~np.isnan(numbers))
    if settings.mistake not in GAE_MISTAKES:
        return None
    numbers = _mistaken(rollout, result, settings)
    differs = np.abs(numbers - result.advantages) > 0
    return SecondRow("with the bug", "bug", numbers, differs, differs)


def _digits_apart(second: SecondRow, right: Floats) -> dict[int, int]:
    """For each step at which the two rows differ, the digits that show it."""
    steps = np.flatnonzero(second.differs).tolist()
    return {t: digits_apart(second.numbers[t], right[t]) for t in steps}


def _mistaken(rollout: Rollout, result: Estimate, settings: GaeSettings) -> Floats:
    """The advantages of code with the mistake: exactly the right ones, where it does no harm."""
    form = GAE_MISTAKES[settings.mistake].forms[:1]
    run = partial(mistaken_gae, gamma=settings.gamma, lambda_=settings.lambda_)
    wrong = run(unknowns.filled(rollout), form)
    if unknowns.lacking(rollout).any():
        is_known = wrong == run(unknowns.filled(rollout, LARGEST_NUMBER), form)
        wrong = np.where(is_known, wrong, np.nan)
    size = np.abs([rollout.rewards, rollout.values]).max()
    harmless = np.isclose(wrong, result.advantages, rtol=1e-5, atol=DUST * size)
    return np.where(harmless, result.advantages, without_dust(wrong, size))


def _delta_frame(
    rollout: Rollout,
    result: Estimate,
    settings: GaeSettings,
    t: int,
    after: float | None,
    push: str,
) -> Frame:
    step = t + settings.first
    after_push = f"after the {push}, " if push else ""
    is_last = t == len(result.deltas) - 1
    reward, gamma, next_value, value, delta = shown_sum(
        lambda reward, gamma, next_value, value: reward + gamma * next_value - value,
        result.deltas.item(t),
        rollout.rewards.item(t),
        exact(settings.gamma),
        result.bootstraps.item(t),
        rollout.values.item(t),
    )
    stops = is_last or rollout.terminated[t] or rollout.truncated[t]
    in_next_row = not stops and result.bootstraps[t] == rollout.values[t + 1]
    if rollout.terminated[t]:
        caption = (
            f"The episode terminated at step {step}: {after_push}nothing follows, so the next state's "
            "value, V′, counts as 0."
        )
    elif settings.gamma == 0:
        caption = (
            f"At γ = 0 the next state counts for nothing, so step {step}'s TD error is its reward "
            "minus its value."
        )
    elif next_value == UNKNOWN:
        caption = (
            f"The data does not give the value of the state that step {step} reached, so its TD "
            "error is unknown."
        )
    elif rollout.truncated[t]:
        caption = (
            f"Step {step} hit the time limit, but the task would have gone on, so we bootstrap "
            f"from the true final state, worth {next_value}."
        )
    elif is_last and after is not None:
        caption = (
            f"The episode goes on past these steps, and the critic's value at step {step + 1} is "
            f"{next_value}."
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
        caption = (
            f"At step {step}, {after_push}things went just as the critic expected, so the TD error "
            "is 0."
        )
    else:
        gap = f"{delta[1:]} less" if delta.startswith("−") else f"{delta} more"
        caption = (
            f"The critic expected {value} at step {step}; {after_push}the reward and the "
            f"discounted next state were worth {gap}: that is the TD error."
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


def advantage_sum(result: Estimate, t: int, digits: int = DIGITS, after: float = 0.0) -> list[str]:
    """The texts of δ, γλ and the next advantage, then of step t's, which they add up to."""
    is_last = t == len(result.advantages) - 1
    return shown_sum(
        lambda delta, carry, next_advantage: delta + carry * next_advantage,
        result.advantages.item(t),
        result.deltas.item(t),
        exact(result.carries.item(t)),
        after if is_last else result.advantages.item(t + 1),
        digits=digits,
    )


def _advantage_frame(
    rollout: Rollout,
    result: Estimate,
    settings: GaeSettings,
    t: int,
    digits: int,
    after: float | None,
) -> Frame:
    step = t + settings.first
    is_last = t == len(result.deltas) - 1
    name = f"advantage {t}"
    show = {"phase": "advantage", "t": t}
    summing = LISTING.line("advantages[t] =")
    cutting = LISTING.line("carries =")

    def cut(caption: str, line: int) -> Frame:
        own = shown(result.advantages[t], digits)
        return Frame(caption, "cut", {"t": str(step), "delta": own, "a": own}, line, show, name)

    if is_last and after is None:
        caption = (
            f"Now backwards. No step comes after {step}, so its advantage is its own TD error."
        )
        return cut(caption, summing)
    if rollout.terminated[t]:
        caption = (
            f"The episode terminated at step {step}, so the trace stops: only the step's own TD "
            "error counts."
        )
        return cut(caption, cutting)
    if rollout.truncated[t]:
        caption = (
            f"The episode hit its time limit at step {step}: what follows is another one, so the "
            "trace stops here too, and only the step's own TD error counts."
        )
        return cut(caption, cutting)
    delta, carry, next_advantage, advantage = advantage_sum(result, t, digits, after or 0.0)
    if carry == "0":
        caption = f"With γλ = 0, step {step} inherits nothing: its advantage is its own TD error."
    elif is_last:
        caption = (
            f"Now backwards. Step {step} inherits γλ = {carry} of step {step + 1}'s advantage, "
            "which is carried in from the rest of the episode."
        )
    else:
        caption = (
            f"Step {step} keeps its own TD error and inherits γλ = {carry} of step {step + 1}'s "
            "advantage, which holds the errors from there on."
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
    # The critic's guesses cancel only where each step leads to the next row, or terminates.
    leads_on = (rollout.next_values == np.append(rollout.values[1:], np.nan)) & ~rollout.truncated
    rest = (
        "" if (leads_on | rollout.terminated).all() else ", with a guess where the steps break off"
    )
    caption = (
        "Advantage plus value is R, the target that the critic trains towards. It estimates the "
        f"return: at λ = 1 it is the discounted reward to go{rest}. Pick a step to see what its "
        "advantage is made of. Which λ is best?"
    )
    advantage, value, total = shown_sum(
        add, result.returns[0], result.advantages[0], rollout.values[0]
    )
    values = {"t": str(settings.first), "a": advantage, "v": operand(value), "ret": total}
    show = {"phase": "return", "t": 0}
    return Frame(caption, "return", values, LISTING.line("returns ="), show, "returns")
