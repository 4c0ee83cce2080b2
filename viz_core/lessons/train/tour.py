"""The guided tour of /train."""

from viz_core.lessons.declaration import Ask, Stop

_INSIDE = {"view": "inside"}
TOUR = (
    Stop(
        "An update begins by collecting a batch with the policy held still.",
        "batch collected",
        "value",
        _INSIDE,
    ),
    Stop(
        "GAE then scores every action, from the last step back.",
        "advantages estimated",
        "advantage",
        _INSIDE,
    ),
    Stop(
        "Before the first gradient step, predict the largest ratio in the batch.",
        "advantages estimated",
        "ratio",
        _INSIDE,
        Ask("epoch 0", "high", "The policy is still the one that collected the batch."),
    ),
    Stop(
        "Normalising gives the advantages a mean of 0. Predict the objective L before that "
        "first step.",
        "advantages estimated",
        "advantage",
        _INSIDE,
        Ask(
            "epoch 0",
            "objective",
            "With every ratio at 1, PPO's L is the mean advantage. Normalised, that is 0, but its "
            "gradient is not.",
        ),
    ),
    Stop(
        "Each epoch spreads the ratios. Then the batch is thrown away, and the next one collected.",
        "last epoch",
        "ratio",
        _INSIDE,
    ),
)
