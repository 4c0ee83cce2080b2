"""The three parts of the loop: their words, their lessons, and what each draws of a round."""

import math
from typing import Any, NamedTuple

import numpy as np

from viz_core.algorithms.inputs import Floats
from viz_core.figures.chart import Axis, Mark, Panel
from viz_core.figures.figure import Figure
from viz_core.lessons.home.rounds import (
    RIGHT,
    SETTINGS,
    TIPPING,
    Round,
    milestones,
    pushing_right,
    trained,
)
from viz_core.numerals import counted, percent
from viz_core.ppo.policy import Policy
from viz_core.runs.environments import make_envs, spaces_of
from viz_core.tasks import TASKS


class Part(NamedTuple):
    name: str
    """Its picture's name in web/scenes/loop.js."""
    title: str
    sentence: str
    picture: str
    """Describes the picture to screen readers."""
    lesson: str


PARTS = (
    Part(
        "act",
        "Act",
        "The agent tries to keep the pole up: at each step it pushes the cart left or right, "
        "by chance, with the probabilities that its policy gives.",
        "A pole on a cart, above the push that the agent chose at each step",
        "gradient",
    ),
    Part(
        "estimate",
        "Estimate advantages",
        "Working back from the last step, it gives each push an advantage: "
        "how much better or worse than expected things went after it.",
        "A bar for the advantage of each step of that episode",
        "gae",
    ),
    Part(
        "improve",
        "Improve",
        "Pushes that tend to go well become more likely, a little at a time, since the policy "
        "gains nothing more by moving past the clip band.",
        "The probability of pushing right, which rises where the pole tips right and falls "
        "where it tips left",
        "clip",
    ),
)
AGAIN = "Then it goes round again, until it balances."
RAIL_END = 2.4
ESTIMATING_SECONDS = 2.4
IMPROVING_SECONDS = 2.6
RETURNING_SECONDS = 1.0
RESTARTING_SECONDS = 4.0


def living_loop() -> bytes:
    """The figure as it is sent. It trains, so it is for a worker."""
    return loop(milestones(trained())).json


def loop(rounds: list[Round]) -> Figure:
    data = {"rounds": [_drawn(each) for each in rounds], "tipping": TIPPING, "rail": RAIL_END}
    return Figure("loop", "The loop of proximal policy optimisation", "loop", data)


def untrained_loop() -> Figure:
    """What stands there until the run is ready: its first policy, before any step."""
    spaces = spaces_of(make_envs(SETTINGS, 1))
    policy = Policy.initial(spaces, SETTINGS, np.random.default_rng(SETTINGS.seed))
    nothing = np.zeros(0)
    return loop([Round(0, np.zeros((1, 4)), nothing, nothing, False, [pushing_right(policy)])])


def ending(shown: Round) -> str:
    steps = counted(shown.steps, "step")
    if not shown.steps:
        return "The agent has learned nothing yet."
    if not shown.terminated:
        return f"It balances for all {steps}, to the time limit."
    if abs(shown.observations[-1, 0]) > RAIL_END:
        return f"The cart ran off its rail after {steps}."
    return f"The pole fell after {steps}."


def _drawn(shown: Round) -> dict[str, Any]:
    # A long episode plays faster, but still takes longer.
    acting = 0.6 + 0.33 * math.sqrt(shown.steps)
    returning = RETURNING_SECONDS if shown.terminated else RESTARTING_SECONDS
    return {
        "name": f"Round {shown.number}",
        "length": counted(shown.steps, "step"),
        "seconds": [acting, ESTIMATING_SECONDS, IMPROVING_SECONDS, returning],
        "act": _acting(shown),
        "estimate": _estimating(shown),
        "improve": _improving(shown),
    }


def _step_axis(shown: Round) -> Axis:
    return Axis("step", -0.5, max(shown.steps, 10), whole=True)


def _acting(shown: Round) -> dict[str, Any]:
    names = list(enumerate(TASKS[SETTINGS.env].actions))
    return {
        "positions": shown.observations[:, 0].round(3),
        "angles": shown.observations[:, 2].round(4),
        "right": (shown.actions == RIGHT).astype(int),
        "ending": ending(shown),
        "panel": Panel("", [], _step_axis(shown), Axis("push", -0.6, 1.6, ticks=names)),
    }


def _estimating(shown: Round) -> dict[str, Any]:
    advantages = shown.advantages.round(3)

    def bars(chosen: Any, name: str, opacity: float) -> Mark:
        heights = np.where(chosen, advantages, np.nan)
        return Mark("bars", np.arange(shown.steps), heights, "advantage", name, 2, opacity=opacity)

    marks = [
        bars(advantages > 0, "better than expected", 1),
        bars(advantages <= 0, "worse", 0.45),
    ]
    reach = 1.1 * float(np.abs(advantages).max(initial=1))
    return {"panel": Panel("", marks, _step_axis(shown), Axis("advantage", -reach, reach))}


def _improving(shown: Round) -> dict[str, Any]:
    old, new = shown.probabilities[0], shown.probabilities[-1]
    states = np.arange(len(TIPPING))
    low, high = band(old)
    marks = [
        Mark("points", states, old, "policy", "old policy", 4, hollow=True),
        Mark("points", states, new, "policy", "new policy", 4.5),
        Mark("band", states, low, "accent", "clip band", opacity=0.3, top=high),
    ]
    x = Axis("", -0.5, len(states) - 0.5, ticks=[])
    ticks = [(share, percent(share)) for share in (0, 0.5, 1)]
    y = Axis("probability of pushing right", 0, 1, ticks=ticks)
    return {
        "panel": Panel("", marks, x, y),
        "epochs": np.round(shown.probabilities, 4),
        "across": "how the pole is tipping",
    }


def band(old: Floats) -> tuple[Floats, Floats]:
    """The probabilities whose ratio to the old ones is 1 − ε and 1 + ε."""
    return old * (1 - SETTINGS.epsilon), np.minimum(old * (1 + SETTINGS.epsilon), 1)
