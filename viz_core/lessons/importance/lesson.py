"""Importance sampling, and the way from there to PPO."""

from viz_core.figures.figure import Figure
from viz_core.figures.thumbnail import thumbnail
from viz_core.lessons.declaration import ROAD_TO_PPO, Card, Lesson, Notes, Presets, View
from viz_core.lessons.importance import derivation, sampling
from viz_core.lessons.importance.questions import QUESTIONS
from viz_core.lessons.importance.tour import TOUR


def picture() -> Figure:
    densities = sampling.sampling(sampling.ImportanceSettings()).data.panels[0]
    return thumbnail("Two bell curves, and weighted samples of one", densities.marks)


LESSON = Lesson(
    path="importance",
    place=2,
    label="Importance sampling",
    title="Importance sampling",
    card=Card(
        ROAD_TO_PPO,
        "Importance sampling",
        "How old samples can judge a new policy, and when they can't.",
        picture,
    ),
    views={
        "sampling": View(
            title="Weighted samples",
            question="Can samples from the old policy, q, tell how good the new policy, p, "
            "would be?",
            settings=sampling.ImportanceSettings,
            figure=sampling.sampling,
            more=["p_mean", "p_spread", "seed"],
            presets=Presets("Case", sampling.PRESETS),
            notes=Notes("Why the means agree and the variances don't", sampling.DERIVATION),
        ),
        "derivation": View(
            title="From there to PPO",
            question="How does reusing old samples lead to proximal policy optimisation (PPO)?",
            settings=derivation.DerivationSettings,
            figure=derivation.to_ppo,
            first_look={"top": "icy", "move": "0.5"},
            notes=Notes("About this task", derivation.NOTES),
        ),
    },
    conclusion="Weighted by the ratio, old samples can judge a new policy, but only while the "
    "two stay close. What keeps them close?",
    tour=TOUR,
    questions=QUESTIONS,
)
