"""The classic ways to get n-step tuples wrong, for the lesson and the checker alike."""

from collections.abc import Collection

import numpy as np

from viz_core.algorithms.gae_mistakes import Mistake
from viz_core.algorithms.inputs import Flags, Floats, Ints
from viz_core.algorithms.nstep import NStepReturns, nstep_returns

NSTEP_MISTAKES = {
    "window-crosses-episodes": Mistake(
        "The window runs into the next episode",
        "lets the window run into the next episode",
        "Stop the sum at the first step that is terminated or truncated, and include that step.",
    ),
    "tail-lost": Mistake(
        "The tail is lost",
        "clears the deque at an ending without flushing it, so the last steps start no tuple",
        "At an ending, keep merging and popping until the deque is empty.",
    ),
    "bootstrap-gamma": Mistake(
        "The bootstrap gets γ",
        "discounts the bootstrap by gamma, however long the window",
        "Discount the bootstrap by gamma ** k, where k is the number of steps merged.",
    ),
    "bootstrap-gamma-n": Mistake(
        "γⁿ after a short window",
        "discounts the bootstrap by gamma ** n even after a short window",
        "Store k, or gamma ** k, with each tuple.",
    ),
    "ending-reward-masked": Mistake(
        "The ending's reward is masked",
        "leaves out the reward of the step that ends the episode",
        "Add a step's reward first, and only then stop at its done flag.",
    ),
    "truncation-as-termination": Mistake(
        "A time limit treated as terminal",
        "drops the bootstrap at a time limit",
        "Close the window on either flag, but zero the bootstrap only where terminated.",
    ),
}


def mistaken_nstep(
    rewards: Floats, terminated: Flags, truncated: Flags, ids: Collection[str], n: int, gamma: float
) -> NStepReturns:
    """The tuples that code with these mistakes stores; NaN where it stores none."""
    done = terminated | truncated
    if "ending-reward-masked" in ids:
        rewards = np.where(done, 0.0, rewards)
    stops = np.zeros_like(done) if "window-crosses-episodes" in ids else done
    merged = nstep_returns(rewards, np.zeros_like(done), stops, n=n, gamma=gamma)
    last = np.indices(done.shape)[0] + merged.steps - 1
    drops = done if "truncation-as-termination" in ids else terminated
    power: Ints | int = merged.steps
    if "bootstrap-gamma" in ids:
        power = 1
    elif "bootstrap-gamma-n" in ids:
        power = n
    discounts = np.where(np.take_along_axis(drops, last, axis=0), 0.0, gamma**power)
    returns = merged.returns
    if "tail-lost" in ids:
        returns[merged.steps < n] = np.nan
        discounts[merged.steps < n] = np.nan
    return NStepReturns(returns, merged.steps, discounts)
