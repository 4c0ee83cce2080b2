"""A frog learns by trial: its first episodes in slow motion, and the rest ever faster."""

import math
from typing import Any

import numpy as np

from viz_core.algorithms.policy_gradient import Step, chance_of_up, grad_log_pi, reinforce
from viz_core.envs import pond
from viz_core.figures.chart import Axis, Chart, Mark, Panel, level
from viz_core.figures.figure import Figure, Frame
from viz_core.figures.formula import formula
from viz_core.figures.listing import Listing
from viz_core.lessons.gradient import scenery
from viz_core.lessons.gradient.practice import EPISODES, Policy, Trial, favourite, practise, route
from viz_core.lessons.gradient.scenery import signed, written
from viz_core.numerals import operand, percent, true_sum, without_dust
from viz_core.settings import Settings, seed, slider, toggle


class LearningSettings(Settings):
    bonus: float = scenery.bonus()
    subtract: bool = toggle(
        False, "Subtract a baseline", "Weigh an episode by its return minus the average return."
    )
    step_size: float = slider(0.1, "Step size α", 0.01, 0.3, 0.01, "How far each nudge goes.")
    seed: int = seed(scenery.SEED)


LISTING = Listing(
    pond.play,
    chance_of_up,
    grad_log_pi,
    reinforce,
    terms={
        "reward": "reward",
        "return": "episode_return",
        "policy": "theta chance",
        "value": "baseline",
    },
)
_SLOPE = r"\,\nabla \text{log}\, «policy|\pi»(a \mid s)"
_THETA = r"«policy|\theta» \leftarrow «policy|\theta» + \alpha\,"
_FIRST = r"\text{first pad:}\quad ~~ «policy|@before» + @alpha \cdot "
_REST = r" \cdot (@action - «policy|@up») ~~ = «policy|@after»"
FORMULAS = {
    "agent": formula(r"\text{The goal: as many flies as possible}"),
    "state": formula(r"s = \text{the pad that it sits on}"),
    "action": formula(r"a = \text{up or down}"),
    "reward": formula(r"a_{@t} = @action", r"«reward|r_{@t}» = «reward|@reward»"),
    "return": formula(
        r"«return|G» = «reward|r_0» + «reward|r_1» + «reward|r_2» + «reward|r_3»",
        r"«return|G» = «reward|@r0» + «reward|@r1» + «reward|@r2» + «reward|@r3» ~~ = «return|@G»",
    ),
    "policy": formula(
        r"«policy|\pi»(\text{up} \mid s) = 1 \,/\, (1 + e^{-«policy|\theta»})",
        r"«policy|\theta» = 0 \text{ gives } «policy|@chance»",
    ),
    "slope": formula(
        r"\nabla \text{log}\, «policy|\pi»(@hop \mid s) = "
        r"@action - «policy|\pi»(\text{up} \mid s)",
        r"\text{first pad:}\quad ~~ @action - «policy|@up» = @slope",
    ),
    "nudge": formula(rf"{_THETA} «return|G» {_SLOPE}", rf"{_FIRST} «return|@G» {_REST}"),
    "nudge with baseline": formula(
        rf"{_THETA} («return|G» - «value|b») {_SLOPE}",
        rf"{_FIRST} («return|@G» - «value|@b») {_REST}",
    ),
}
NOTES = r"""
The frog wants the largest **expected return** $J$: the return that its policy averages. It cannot
differentiate the pond, but it can differentiate its own probabilities. With $P(\tau)$ for the chance
of an episode $\tau$, and $\nabla P = P \, \nabla \log P$,

$$
\begin{aligned}
\nabla J &= \sum_\tau \nabla P(\tau)\, G(\tau) \\
&= \mathbb{E}\Big[ G \sum_t \nabla \log \pi(a_t \mid s_t) \Big].
\end{aligned}
$$

That is the **policy gradient**. Each nudge is one sample of it, and climbing it so is the algorithm
REINFORCE. For a pad's $\theta$, the slope $\nabla \log \pi$ is $1 - \pi(\text{up})$ after a hop up
and $-\pi(\text{up})$ after a hop down.

Every reward counts in full here. Later lessons shrink distant rewards by a discount $\gamma$; this
whole lesson has $\gamma = 1$.

The curve is exact, since the pond is small enough to solve, but the frog is never shown the solution.
The one exception is the baseline, which is that curve's height. A real learner would estimate it.
"""
ACTIONS = ("down", "up")
SHOWN = (*range(2, 11), *range(12, 31, 2), *range(35, EPISODES + 1, 5))
"""The episodes, counted from 1, that get a frame after the first."""
BRISK = 10
"""After this episode, some are skipped."""
LARGE_BONUS = 10
"""From here on, the bonus is most of every return."""
SURE = 0.9
"""A route this likely leaves little chance to the others."""


def _show(number: int, policy: Policy | None, steps: list[Step], **more: Any) -> dict[str, Any]:
    """The frog after these steps of an episode, with the curve drawn up to that episode."""
    show = {"heading": f"episode {number}", "route": route(steps), "upto": number - 1}
    if policy:
        show["chances"] = [round(chance, 3) for chance in policy.chances]
    return show | more


def _rewards(steps: list[Step]) -> dict[str, str]:
    listed = ", ".join(signed(step.reward) for step in steps)
    return {"total": f"rewards: {listed}", "totalTerm": "reward"}


def _odds(policy: Policy, steps: list[Step]) -> list[str]:
    """The chance of each action that was taken."""
    return [percent(policy.chance_of(step)) for step in steps]


def _change(old: str, new: str) -> str:
    return new if old == new else f"{old} → {new}"


def _introduction(policy: Policy) -> list[Frame]:
    return [
        Frame(
            "This frog is an agent: something that acts, and learns from what happens. It loves "
            "flies and fears wasps, but it has no map of the pond. Press play, or step with →.",
            "agent",
            line=LISTING.line("for _ in range"),
            show=_show(1, None, [], heading=""),
            name="agent",
        ),
        Frame(
            "The lily pad that it sits on is its state: all that it knows when it has to choose.",
            "state",
            line=LISTING.line("state = START"),
            show=_show(1, None, [], heading="", ringed={"0": ""}, tags={"0": "state s"}),
            name="state",
        ),
        Frame(
            "In each state it takes an action: a hop up or a hop down, towards the far bank. It "
            "knows nothing yet, so it tosses a coin.",
            "action",
            line=LISTING.line("action = UP"),
            show=_show(1, policy, [], heading=""),
            name="action",
        ),
    ]


def _hop(number: int, trial: Trial, t: int) -> Frame:
    step = trial.steps[t]
    action, reward = ACTIONS[step.action], written(step.reward)
    caption = f"It hops {action}, and its reward is {reward}."
    if number > 1:
        caption = "It starts again, and picks each hop at random by the chances that it has now."
    elif t == 0:
        caption = (
            f"It hops {action}, and the pad pays a reward of {reward}. A reward is a number that "
            "says how good one step was: flies add to it, and a wasp takes some away."
        )
    elif t == pond.HOPS - 1:
        caption += " It is at the far bank, which ends the episode: one try, from start to finish."
    steps = trial.steps[: t + 1]
    heading = f"episode {number}" if number > 1 or t == pond.HOPS - 1 else ""
    show = _show(number, trial.old, steps, hops=1, heading=heading, **_rewards(steps))
    if number > 1:
        show |= {"odds": _odds(trial.old, steps), "seconds": 1.4}
    elif 0 < t < pond.HOPS - 1:
        show["seconds"] = 2
    values = {"t": str(t), "action": action, "reward": reward}
    line = LISTING.line("reward = pays")
    return Frame(caption, "reward", values, line, show, f"episode {number}, hop {t}")


def _return(trial: Trial) -> Frame:
    total = written(trial.episode_return)
    values = {f"r{t}": operand(written(step.reward)) for t, step in enumerate(trial.steps)}
    return Frame(
        f"The sum of an episode's rewards is its return, here {total}. The agent's whole aim is a "
        "high return. Late rewards count as much as early ones, which later lessons call γ = 1.",
        "return",
        values | {"G": total},
        LISTING.line("episode_return = "),
        _show(1, trial.old, trial.steps, total=f"return G = {total}"),
        "return",
    )


def _policy(trial: Trial) -> Frame:
    odds = _odds(trial.old, trial.steps)
    total = f"return G = {written(trial.episode_return)}"
    return Frame(
        "The arrows are its policy π: the chance of each action in each state. Each pad has one "
        "parameter θ that sets its two chances, and to learn is to change those.",
        "policy",
        {"chance": percent(trial.old.chances[pond.START])},
        LISTING.line("return 1 /"),
        _show(1, trial.old, trial.steps, odds=odds, total=total),
        "policy",
    )


def _slope(trial: Trial) -> Frame:
    chances = trial.old.chances
    slopes = [grad_log_pi(step.action, chances[step.state]) for step in trial.steps]
    action = trial.steps[0].action
    values = {"hop": ACTIONS[action], "action": str(action), "up": written(chances[pond.START])}
    total = f"return G = {written(trial.episode_return)}"
    return Frame(
        "The slope ∇log π says which way to move θ to make the hop that it took likelier: it is "
        "positive after up, and negative after down. The log divides the gradient of π by π, so that "
        "a hop gains nothing just by being taken often.",
        "slope",
        values | {"slope": written(slopes[0])},
        LISTING.line("return action -"),
        _show(1, trial.old, trial.steps, total=total, odds=list(map(signed, slopes)))
        | {"changes": [f"slope {signed(slope)}" for slope in slopes]},
        "slope",
    )


def _chance(policy: Policy, steps: list[Step]) -> float:
    return math.prod(policy.chance_of(step) for step in steps)


def _effect(trial: Trial, subtract: bool) -> str:
    total = written(trial.episode_return)
    weight = without_dust(trial.episode_return - trial.baseline, trial.baseline)
    mark = "the baseline" if subtract else "zero"
    if weight == 0:
        return f"A return of {total} equals {mark}, so nothing changes."
    if min(_chance(trial.old, trial.steps), _chance(trial.new, trial.steps)) > 0.999:
        return "It was already sure of this route, so the arrows hardly move."
    side, change = ("above", "more") if weight > 0 else ("below", "less")
    return f"A return of {total} is {side} {mark}, so the route that it took gets {change} likely."


def _nudge_caption(number: int, trial: Trial, subtract: bool) -> str:
    if number == 1:
        weight = "G − b" if subtract else "the return G"
        baseline = " The baseline b is its average return." if subtract else ""
        return (
            "Now it learns, by the rule called REINFORCE: on each pad of its route, θ gets a nudge "
            f"of the step size α times {weight} times the slope.{baseline} {_effect(trial, subtract)}"
        )
    if number == 2:
        return _effect(trial, subtract)
    if number <= BRISK:
        return (
            "Faster now. Each dot is one episode's return. The curve is the expected return: what "
            "the policy of that moment would average over endless tries."
        )
    return (
        "Faster still. One nudge can mislead, but on average the nudges point the way in which the "
        "expected return rises fastest. That average is the policy gradient."
    )


def _nudge_values(trial: Trial, step_size: float) -> dict[str, str]:
    """The nudge on the first pad, which every episode visits."""
    action, up = trial.steps[0].action, trial.old.chances[pond.START]
    alpha, total = written(step_size), written(trial.episode_return)
    *operands, after = true_sum(
        lambda theta, alpha, total, b, up: theta + alpha * (total - b) * grad_log_pi(action, up),
        without_dust(trial.new.theta[pond.START], trial.old.theta[pond.START]),
        *(trial.old.theta[pond.START], alpha, total, trial.baseline, up),
    )
    slots = ("before", "alpha", "G", "b", "up")
    texts = dict(zip(slots, map(operand, operands), strict=True))
    return texts | {"action": str(action), "after": after}


def _nudge(number: int, trial: Trial, settings: LearningSettings) -> Frame:
    values = _nudge_values(trial, settings.step_size)
    total = f"return G = {written(trial.episode_return)}"
    show = _show(number, trial.new, trial.steps, total=total, upto=number)
    if number <= 2 or number == EPISODES:
        show["odds"] = _odds(trial.new, trial.steps)
    if number <= 2:
        pairs = zip(_odds(trial.old, trial.steps), show["odds"], strict=True)
        show["changes"] = [_change(old, new) for old, new in pairs]
    if number > 2:
        show |= {"hops": pond.HOPS, "seconds": 1.1 if number <= BRISK else 0.4}
    if settings.subtract:
        show["baseline"] = f"baseline b = {values['b'].strip('()')}"
    return Frame(
        _nudge_caption(number, trial, settings.subtract),
        "nudge with baseline" if settings.subtract else "nudge",
        values,
        LISTING.line("theta[state] +="),
        show,
        f"nudge {number}",
    )


def _best_return(bonus: float) -> float:
    landings = pond.routes(pond.EVERY_EPISODE)[1:]
    return float(np.array(pond.with_bonus(bonus))[landings].sum(axis=0).max())


def _verdict(trials: list[Trial], settings: LearningSettings) -> str:
    steps = favourite(trials[-1].new, pond.with_bonus(settings.bonus))
    chance = _chance(trials[-1].new, steps)
    short = round(_best_return(settings.bonus) - sum(step.reward for step in steps))
    burdened = settings.bonus >= LARGE_BONUS and not settings.subtract
    hasty = burdened and _chance(trials[BRISK - 1].new, steps) > SURE
    if hasty and chance > SURE:
        outcome = f"It is stuck {short} short of the best." if short else "It was only lucky."
        return (
            f"{outcome} The bonus leaves the true gradient as it was, but makes each nudge so large "
            "that an early route becomes all but certain, and others go untried. "
            "Now subtract a baseline."
        )
    advice = "Subtract a baseline." if burdened else "Try another step size or seed."
    if short and chance > SURE:
        return (
            f"It has settled on a route that is {short} short of the best, and now seldom tries "
            f"another. Nudges are noisy, so this can happen. {advice}"
        )
    if short or chance < 0.5:
        return (
            f"After {EPISODES} episodes it has not settled: its favourite route has a chance of "
            f"{percent(chance)}. {advice}"
        )
    learned = f"It has learned: it takes the best route {percent(chance)} of the time"
    if settings.subtract:
        return f"{learned}. With the baseline, a bonus makes no difference at all. Why is that?"
    if settings.bonus:
        return f"{learned}, despite the bonus. Will it still find that route with a larger one?"
    return (
        f"{learned}, and nobody told it which that was. Now add 100 to every reward. The best "
        "route stays the best, so will the frog still find it?"
    )


def _chart(trials: list[Trial], bonus: float) -> Chart:
    numbers = np.arange(EPISODES + 1)
    expected = [trials[0].old.expected_return, *(trial.new.expected_return for trial in trials)]
    returns = np.array([trial.episode_return for trial in trials])
    best = _best_return(bonus)
    marks = [
        level(best, f"best possible: {written(best)}"),
        Mark("points", numbers[1:], returns, "return", "one episode", 2.4, opacity=0.5, grows=True),
        Mark("line", numbers, np.array(expected), "policy", "expected return", 3, grows=True),
    ]
    axes = Axis("episodes played", 0, EPISODES), Axis("return", best - 22, best + 4)
    return Chart([Panel("Progress", marks, *axes)], 1)


def learning(settings: LearningSettings) -> Figure:
    trials = practise(settings.bonus, settings.step_size, settings.subtract, settings.seed)
    first, second = trials[:2]
    frames = _introduction(first.old)
    frames += [_hop(1, first, t) for t in range(pond.HOPS)]
    frames += [_return(first), _policy(first), _slope(first), _nudge(1, first, settings)]
    chapters = [(0, "the first episode"), (len(frames), "the second")]
    frames += [_hop(2, second, t) for t in range(pond.HOPS)]
    chapters.append((len(frames) + 1, "practice"))
    frames += [_nudge(number, trials[number - 1], settings) for number in SHOWN]
    frames[-1].caption = _verdict(trials, settings)
    data = {
        "pads": scenery.pads(pond.FLIES, settings.bonus),
        "charts": [_chart(trials, settings.bonus)],
    }
    title = "A frog crosses a pond, and the arrows of its policy grow and shrink with each return"
    return Figure(
        "gradient-learning",
        title,
        "pond",
        data,
        frames,
        FORMULAS,
        LISTING.html,
        chapters,
        seconds=5,
    )
