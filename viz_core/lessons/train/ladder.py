"""The comparison that climbs from REINFORCE to PPO, one idea at a time."""

from viz_core.envs import CAR
from viz_core.runs.comparison import Comparison

LADDER = Comparison(
    {
        "env": CAR,
        "track": "snake",
        "steps": 28_000,
        "horizon": 16,
        "gamma": 0.95,
        "lambda": 0.7,
        "epochs": 5,
        "width": 32,
        "activation": "tanh",
    },
    {
        "REINFORCE": {"objective": "reinforce", "learning_rate": 0.1},
        "REINFORCE + baseline": {"objective": "reinforce_baseline", "learning_rate": 0.12},
        "A2C": {"objective": "a2c", "learning_rate": 0.035},
        "PPO": {"objective": "clip", "learning_rate": 0.02},
    },
)
"""Each learning rate is near the best for its method: half or twice that is not clearly better."""
INTRODUCTION = (
    "Each method adds to the one before: a baseline, then bootstrapping, then several clipped "
    "passes over each batch."
)
NOTES = """
One run proves little, since another seed may go quite differently. So each variant is trained from
the same few seeds. Its line is their mean, and its band is a 95% interval for that mean. A
difference is "beyond seed noise" if its own interval, in the table, leaves out 0. One that is
within the noise may still be real, and more seeds can show it.

**From REINFORCE to PPO**

| Method | What it adds |
|---|---|
| REINFORCE | It plays whole episodes, weighs each action by its reward to go, and takes one gradient step |
| REINFORCE + baseline | It subtracts a critic's value from each weight, which makes the gradient less noisy |
| A2C | It bootstraps from the critic with GAE, so it learns every few steps, without waiting for episodes to end. It also normalises the advantages |
| PPO | It makes several passes over each batch, and the clip takes away the gain from moving far |

All four have the same track, network, discount, number of cars, seeds and step budget. Each has a
learning rate that suits it. REINFORCE's is large, since it gets few updates: the better its cars
drive, the longer it waits for their episodes to end.

A2C's and PPO's curves lag behind their cars. An episode counts only once it ends, and 32 cars need
12,800 steps between them to reach the time limit. Before that, only the crashes have been counted.
"""  # noqa: E501
