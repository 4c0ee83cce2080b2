"""Every choice that the learner leaves open."""

from typing import Literal

from viz_core.settings import Settings, choice, number, seed, slider, toggle

OBJECTIVES = {
    "clip": "Clip",
    "penalty": "KL penalty",
    "unclipped": "Unclipped",
    "a2c": "A2C",
    "reinforce_baseline": "REINFORCE + baseline",
    "reinforce": "REINFORCE",
}
NOT_IN_REINFORCE = (
    "lambda",
    "epsilon",
    "epochs",
    "minibatch",
    "kl_target",
    "normalise",
    "normalise_per",
    "clip_value_loss",
    "time_limit",
)
BUILT_IN = (
    "seed",
    "envs",
    "network",
    "width",
    "depth",
    "activation",
    "scale_inputs",
    "scale_values",
)
"""These are fixed when a learner is made. The others may change from one update to the next."""
LARGEST_BATCH = 2**18
LONGEST_HORIZON = 1024


class Hyperparameters(Settings):
    """The defaults suit an unknown task."""

    seed: int = seed()
    objective: str = choice(
        "clip",
        "Objective",
        OBJECTIVES,
        "Clip is PPO. A2C, the advantage actor-critic, uses log π · A and one pass over each "
        "batch. REINFORCE plays whole episodes, and takes one step with their rewards to go.",
    )
    learning_rate: float = number(0.001, "Learning rate", 1e-6, 10, 0.001, "Adam's step size.")
    anneal_lr: bool = toggle(
        False, "Anneal the learning rate", "Lower it steadily, to 0 at the end of the step budget."
    )
    momentum: float = number(
        0.6,
        "Momentum β₁",
        0,
        0.99,
        0.05,
        "How much of its last gradients Adam keeps. 0.9 is usual.",
    )
    gamma: float = slider(0.99, "Discount γ", 0, 1, 0.01, "How much later rewards count.")
    lambda_: float = slider(0.95, "Trace λ", 0, 1, 0.01, "How far back a TD error reaches.")
    epsilon: float = slider(0.2, "Clip ε", 0.01, 1, 0.01, "The ratio's band is 1 ± ε.")
    epochs: int = slider(8, "Epochs", 1, 60, help="Passes over each batch.")
    minibatch: int = number(
        1024, "Minibatch size", 1, LARGEST_BATCH, 64, "The most samples in one gradient step."
    )
    c1: float = number(0.5, "Critic weight c₁", 0, 10, 0.1, "Weight of the value loss.")
    c2: float = number(0.0, "Entropy weight c₂", 0, 1, 0.005, "Weight of the entropy bonus.")
    kl_target: float = number(0.01, "KL target", 1e-4, 1, 0.005, "What the KL penalty aims for.")
    normalise: bool = toggle(True, "Normalise advantages", "To mean 0 and standard deviation 1.")
    normalise_per: str = choice(
        "batch",
        "Normalise per",
        {"batch": "Batch", "minibatch": "Minibatch"},
        "Once for the batch, or afresh in each minibatch. With one minibatch, the two are the same.",
    )
    clip_value_loss: bool = toggle(
        False, "Clip the value loss", "The critic gains nothing by moving a value further than ε."
    )
    max_grad_norm: float = number(
        0.5, "Gradient clipping", 0, 100, 0.1, "The largest gradient norm; 0 turns it off."
    )
    time_limit: str = choice(
        "bootstrap",
        "At a time limit",
        {"bootstrap": "Bootstrap", "terminal": "Treat as terminal"},
        "Treating a time limit as terminal is a classic mistake.",
    )
    network: str = choice(
        "separate",
        "Actor and critic",
        {"separate": "Separate", "shared": "Shared"},
        "Two networks, or one with two heads.",
    )
    width: int = number(64, "Width", 1, 512, 8, "Units in each hidden layer.")
    depth: int = number(2, "Hidden layers", 1, 4, help="Hidden layers in each network.")
    activation: str = choice("relu", "Activation", {"relu": "ReLU", "tanh": "tanh"})
    scale_inputs: bool = toggle(True, "Scale observations", "By their running mean and spread.")
    scale_values: bool = toggle(
        True, "Scale value targets", "The critic learns returns in units of their running spread."
    )
    envs: int = number(16, "Environments", 1, 256, help="Copies of the task, stepped together.")
    horizon: int = number(
        128,
        "Steps per batch",
        2,
        LONGEST_HORIZON,
        8,
        "Steps in each copy per update. REINFORCE then plays on to the end of the episode.",
    )
    steps: int = number(500_000, "Step budget", 1, 10**9, 10_000, "Training stops after this.")

    @property
    def is_reinforce(self) -> bool:
        return self.objective in ("reinforce", "reinforce_baseline")

    @property
    def has_critic(self) -> bool:
        return self.objective != "reinforce"

    @property
    def unused(self) -> tuple[str, ...]:
        """Under REINFORCE, the settings that change nothing in what it learns."""
        if not self.is_reinforce:
            return ()
        return NOT_IN_REINFORCE if self.has_critic else (*NOT_IN_REINFORCE, "c1", "scale_values")

    def normalises(self, per: Literal["batch", "minibatch"]) -> bool:
        return self.normalise and self.normalise_per == per and not self.is_reinforce
