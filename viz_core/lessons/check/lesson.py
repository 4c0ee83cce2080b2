"""Check your own code."""

from viz_core.algorithms.gae import estimate
from viz_core.algorithms.gae_mistakes import GAE_MISTAKES, mistaken_gae
from viz_core.figures.figure import Figure
from viz_core.figures.thumbnail import bars, thumbnail
from viz_core.lessons.check import review
from viz_core.lessons.declaration import BESIDE_IT, Card, Lesson, Notes, Tab
from viz_core.lessons.gae import trajectories


def picture() -> Figure:
    rollout = trajectories.written("sparse")
    right = estimate(rollout, 0.9, 0.8).advantages
    mistake = GAE_MISTAKES["bootstrap-after-termination"].forms
    wrong = mistaken_gae(rollout._replace(next_values=rollout.values * 5), mistake, 0.9, 0.8)
    marks = [bars(wrong, "wrong", hollow=True), bars(right, "advantage")]
    return thumbnail("Wrong advantages beside the right ones", marks)


LESSON = Lesson(
    path="check",
    place=7,
    label="Check your code",
    title="Check your own code",
    card=Card(
        BESIDE_IT,
        "Check your code",
        "Bring your rollout, and see the formula that your GAE code computes.",
        picture,
    ),
    views={
        "check": Tab(
            title="Check",
            question="Once you have written GAE yourself: does it give the right advantages? "
            "If not, what does it compute?",
            notes=Notes("Saving a rollout, and checking from pytest", review.NOTES),
        )
    },
)
