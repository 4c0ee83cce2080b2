"""The policy gradient: learning by trial, and the weights that make it less noisy."""

from viz_core.envs import pond
from viz_core.figures.figure import Figure, Frame
from viz_core.lessons.declaration import ROAD_TO_PPO, Card, Lesson, Notes, View
from viz_core.lessons.gradient import baseline, learning, scenery, weights
from viz_core.lessons.gradient.questions import QUESTIONS
from viz_core.lessons.gradient.tour import TOUR


def picture() -> Figure:
    data = {"pads": scenery.pads(pond.FLIES[:3])}
    frames = [Frame("", show={"route": [pond.START], "chances": [0.2]})]
    title = "A frog that chooses between a pad with flies and one with a wasp"
    return Figure("thumbnail", title, "pond", data, frames, size="thumbnail")


LESSON = Lesson(
    path="gradient",
    place=0,
    label="Gradient",
    title="The policy gradient",
    card=Card(
        ROAD_TO_PPO,
        "The policy gradient",
        "A frog learns by trial: whatever paid off becomes more likely.",
        picture,
    ),
    views={
        "learning": View(
            title="Learning by trial",
            question="How can an agent learn what to do, when all that it is told is a score?",
            settings=learning.LearningSettings,
            figure=learning.learning,
            notes=Notes("Why these nudges climb a gradient", learning.NOTES),
        ),
        "baseline": View(
            title="A baseline",
            question="Why do large rewards drown the signal, and how does a baseline bring it back?",
            settings=baseline.BaselineSettings,
            figure=baseline.two_pads,
            notes=Notes("Why a baseline never changes the mean", baseline.NOTES),
        ),
        "weights": View(
            title="Four weights",
            question="How much credit should each action get, so that a few episodes are enough?",
            settings=weights.WeightSettings,
            figure=weights.four_clouds,
            notes=Notes("How this is measured, and why it works", weights.NOTES),
        ),
    },
    conclusion="An agent learns by nudging each action in proportion to its advantage. Real rewards "
    "estimate that with noise, and a critic with bias, so the next lesson blends the two.",
    tour=TOUR,
    questions=QUESTIONS,
)
