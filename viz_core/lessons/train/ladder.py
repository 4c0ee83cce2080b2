"""The comparison that climbs from REINFORCE to PPO, one idea at a time."""

from collections.abc import Sequence

from viz_core.envs import CAR
from viz_core.runs.comparison import Comparison, Outcome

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
    "The task is now the racing car. To REINFORCE, the frog's rule, we add a baseline, then GAE "
    "(making A2C), then several clipped passes over each batch (making PPO)."
)
ADDITIONS = ("the baseline", "A2C", "PPO")
NOTES = """
One run proves little, since another seed may go quite differently. So each variant is trained from
the same few seeds. Its line is their mean, and its band is a 95% interval for that mean. A
difference is "beyond seed noise" if its own interval, in the table, leaves out 0. One that is
within the noise may still be real, and more seeds can show it.

**From REINFORCE to PPO**

| Method | What it adds |
|---|---|
| REINFORCE | As the frog of the first lesson did, it plays whole episodes, weighs each action by its reward to go, and takes one gradient step |
| REINFORCE + baseline | It subtracts a critic's value from each weight, which makes the gradient less noisy |
| A2C | It bootstraps from the critic with GAE, so it learns every few steps, without waiting for episodes to end. It also normalises the advantages |
| PPO | It makes several passes over each batch, and the clip takes away the gain from moving far |

All four have the same track, network, discount, number of cars, seeds and step budget. Each has a
learning rate that suits it. REINFORCE's is large, since it gets few updates: the better its cars
drive, the longer it waits for their episodes to end.

A2C's and PPO's curves lag behind their cars. An episode counts only once it ends, and 32 cars need
12,800 steps between them to reach the time limit. Before that, only the crashes have been counted.
"""  # noqa: E501


def caption(results: Sequence[Outcome]) -> str:
    """What each method adds, and which of them clearly beat REINFORCE. The table has the figures."""
    reinforce, *others = results
    if reinforce.seeds == 1:
        return f"{INTRODUCTION} One seed cannot tell their differences from luck."
    least_gains = [other.difference[1] for other in others]
    ahead = [name for name, gain in zip(ADDITIONS, least_gains, strict=True) if gain > 0]
    if len(ahead) == len(others):
        who = "all three beat"
    elif ahead:
        who = f"only {' and '.join(ahead)} {'beats' if len(ahead) == 1 else 'beat'}"
    else:
        who = "none beats"
    return f"{INTRODUCTION} On these seeds, {who} REINFORCE by more than luck would explain."
