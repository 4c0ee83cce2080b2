"""The guided tour of /clip."""

from viz_core.lessons.declaration import Ask, Stop

TOUR = (
    Stop(
        "The ratio says how much likelier an action has become. Every update starts at 1.",
        "ratio 1",
        "ratio",
        free=("epsilon", "advantage"),
    ),
    Stop(
        "For the good action, predict the objective at ρ = 1.5.",
        "ratio 1",
        "clipped",
        ask=Ask("ratio 1.5", "o0", "The clipped term, (1 + ε) · A, is the smaller one."),
        free=("advantage",),
    ),
    Stop(
        "For the bad action, predict the objective at ρ = 1.8.",
        "ratio 1",
        "unclipped",
        ask=Ask(
            "ratio 1.8",
            "o1",
            "The unclipped term is the smaller one: a move the wrong way is never forgiven.",
        ),
        free=("advantage",),
    ),
    Stop(
        "And for the bad action at ρ = 0.5?",
        "ratio 1",
        "objective",
        ask=Ask(
            "ratio 0.5",
            "o1",
            "The clipped term, (1 − ε) · A, is the smaller, so there is no gain in going further.",
        ),
        free=("advantage",),
    ),
    Stop(
        "On a real batch, the clip keeps the ratios near 1; with no constraint they fly apart.",
        "epoch 30",
        "ratio",
        {"view": "epochs"},
    ),
)
