"""The maximum discounted return."""

from viz_core.algorithms.metrics import score
from viz_core.figures.figure import Figure
from viz_core.figures.thumbnail import bars, thumbnail
from viz_core.lessons.declaration import BESIDE_IT, Card, Lesson, Notes, View
from viz_core.lessons.metrics import record
from viz_core.lessons.metrics.tour import TOUR


def picture() -> Figure:
    weights = score([1.0] * 10, [0.8] * 10).weights
    return thumbnail("Weights that shrink step by step", [bars(weights, "delta")])


LESSON = Lesson(
    path="metrics",
    place=6,
    label="Metrics",
    title="The maximum discounted return",
    card=Card(
        BESIDE_IT,
        "Metrics",
        "Why an agent's best episode misleads, and the mean belongs beside it.",
        picture,
    ),
    views={
        "record": View(
            title="The record",
            question="What does the best episode so far say about an agent?",
            settings=record.MetricSettings,
            figure=record.record,
            notes=Notes("Write your own metric", record.NOTES),
            examples=[{"task": "cartpole"}],
        )
    },
    conclusion="A maximum measures luck, and a small slip in a formula is easy to miss. Is your "
    "own code right?",
    tour=TOUR,
)
