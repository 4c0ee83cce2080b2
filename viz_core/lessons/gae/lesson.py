"""Advantages with GAE."""

from viz_core.algorithms.gae import estimate
from viz_core.figures.figure import Figure
from viz_core.figures.thumbnail import bars, thumbnail
from viz_core.lessons.declaration import ROAD_TO_PPO, Card, Editor, Lesson, Notes, View
from viz_core.lessons.gae import bias_variance, normalising, recursion, trajectories, yours
from viz_core.lessons.gae.questions import QUESTIONS
from viz_core.lessons.gae.tour import TOUR


def picture() -> Figure:
    advantages = estimate(trajectories.written("sparse"), 0.9, 0.8).advantages
    return thumbnail("Advantages that fade before a reward", [bars(advantages, "advantage")])


LESSON = Lesson(
    path="gae",
    place=1,
    label="GAE",
    title="Advantages with GAE",
    card=Card(
        ROAD_TO_PPO,
        "GAE",
        "Generalised advantage estimation: how much better than expected was each action?",
        picture,
    ),
    views={
        "recursion": View(
            title="The recursion",
            question="How much better than expected was each action? Generalised advantage "
            "estimation (GAE) finds out.",
            first_look={"example": "short"},
            settings=recursion.GaeSettings,
            figure=recursion.of_example,
            controls=recursion.controls,
            editor=Editor(
                "Edit the trajectory",
                trajectories.TABLE,
                recursion.example_rows,
                dragged=("reward", "value"),
                completed=trajectories.with_next_value,
                notice=yours.notice,
            ),
            notes=Notes("Why this works", recursion.DERIVATION),
            examples=[{"example": "random"}, {"example": "real"}],
        ),
        "trade": View(
            title="Bias and variance",
            question="Which should an advantage trust more: an imperfect critic, or noisy rewards?",
            settings=bias_variance.TradeSettings,
            figure=bias_variance.trade,
            notes=Notes("How this is measured", bias_variance.NOTES),
        ),
        "normalising": View(
            title="Normalising",
            question="Rewards may be tiny or huge. How can one learning rate suit them all?",
            settings=normalising.NormaliseSettings,
            figure=normalising.normalising,
        ),
    },
    conclusion="Each action now has a score: its advantage. But the episodes came from the "
    "policy as it was, and one gradient step changes it. Must they then be thrown "
    "away?",
    tour=TOUR,
    questions=QUESTIONS,
)
