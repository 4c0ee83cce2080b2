"""The guided tour of /train."""

from viz_core.lessons.declaration import Ask, Stop
from viz_core.runs.settings import TrainSettings

_INSIDE = {"view": "inside"}
_ANY_RUN = ("pace", *TrainSettings.fields())
TOUR = (
    Stop(
        "The first map is the policy: what the agent does in each state. Press Start, and watch "
        "it make up its mind.",
        "run",
        "policy",
        free=_ANY_RUN,
    ),
    Stop(
        "The second is the critic, if there is one: how much reward it expects from each state. "
        "Once the run is still, drag Watch update to see the maps form.",
        "run",
        "value",
        free=_ANY_RUN,
    ),
    Stop(
        "Once a run has begun, diagnostics say how the learning goes. Pick one to read what it "
        "means. A run that goes badly is told why.",
        "run",
        "entropy",
        free=_ANY_RUN,
    ),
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
