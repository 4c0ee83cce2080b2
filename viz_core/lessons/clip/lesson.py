"""PPO's objective."""

from viz_core.figures.figure import Figure
from viz_core.figures.thumbnail import thumbnail
from viz_core.lessons.clip import epochs, loss, mistakes, objective, penalty, surfaces
from viz_core.lessons.clip.questions import QUESTIONS
from viz_core.lessons.clip.tour import TOUR
from viz_core.lessons.declaration import ROAD_TO_PPO, Card, Lesson, Notes, View


def picture() -> Figure:
    _, *lines = objective.curves(advantage=1, epsilon=0.2)
    return thumbnail("An objective that rises with the ratio, and then goes flat", lines)


LESSON = Lesson(
    path="clip",
    place=3,
    label="PPO clip",
    title="PPO's objective",
    card=Card(
        ROAD_TO_PPO,
        "The clip",
        "Why PPO stops pushing once the policy has moved far enough.",
        picture,
    ),
    views={
        "objective": View(
            title="The clip",
            question="What stops one batch from pushing the policy too far?",
            settings=objective.ClipSettings,
            figure=mistakes.with_any_mistake,
            notes=Notes("Why the minimum?", objective.DERIVATION),
            examples=[{"mistake": "log-probs-divided"}],
        ),
        "epochs": View(
            title="Epoch by epoch",
            question="How far does one batch move the policy: with the clip, freely, or with a "
            "Kullback–Leibler (KL) penalty?",
            settings=epochs.EpochSettings,
            figure=epochs.three_ways,
        ),
        "loss": View(
            title="Total loss",
            question="What does PPO minimise, once the critic and exploration count too?",
            settings=loss.LossSettings,
            figure=loss.parts,
            notes=Notes("The whole loop", loss.NOTES),
        ),
        "penalty": View(
            title="KL penalty",
            question="A side trip: PPO can use the penalty instead of the clip. How strong should it be?",
            settings=penalty.PenaltySettings,
            figure=penalty.iterations,
            notes=Notes("Penalty or clip?", penalty.NOTES),
        ),
        "surface": View(
            title="In 3D",
            question="A side trip: how does the objective change with both ratio and advantage?",
            settings=surfaces.SurfaceSettings,
            figure=surfaces.surfaces,
        ),
    },
    conclusion="That is all of PPO: act, estimate advantages with GAE, and improve with the "
    "clipped objective for a few epochs. Now watch it teach an agent.",
    tour=TOUR,
    questions=QUESTIONS,
)
