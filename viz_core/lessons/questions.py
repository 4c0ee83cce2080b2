"""Questions that learners ask, each with the view that answers it; and the glossary."""

from collections.abc import Mapping
from typing import NamedTuple


class Question(NamedTuple):
    text: str
    path: str
    params: Mapping[str, str]
    answer: str


QUESTIONS = (
    Question(
        "Isn't the ratio always 1?",
        "clip",
        {"view": "epochs", "step": "0"},
        "Only before the first gradient step. PPO takes many steps on one batch while the old "
        "probabilities stay fixed. Press play and watch the ratios spread.",
    ),
    Question(
        "Why is the return advantage plus value?",
        "gae",
        {"example": "sparse", "lambda": "1", "step": "20"},
        "An advantage is a return minus the critic's value, so adding the value back recovers the "
        "return. Here λ = 1, and the bottom row is exactly the final reward discounted to each "
        "step.",
    ),
    Question(
        "Is a time limit a terminal state?",
        "gae",
        {"example": "limit", "mistake": "truncation-as-termination", "step": "15"},
        "No: the task would have gone on. This critic is exactly right, so every advantage is 0. "
        "Treat the limit as terminal and each of those blameless actions is punished.",
    ),
    Question(
        "Why does the policy move far despite clipping?",
        "clip",
        {"view": "epochs", "learning_rate": "0.1", "step": "1"},
        "Clipping removes a sample's incentive to go further, but nothing pulls it back. At this "
        "large learning rate, the first epoch overshoots the band before the clip can act. At "
        "0.02, the same epoch leaves every ratio inside.",
    ),
    Question(
        "Min or max when the advantage is negative?",
        "clip",
        {"step": "10"},
        "Always the minimum, of the two products. With A = −1 and ρ = 0.5 that is the clipped "
        "−0.8. It looks like a maximum only if you take A outside: A · max(ρ, 1 − ε).",
    ),
    Question(
        "Doesn't clipping make the gradient zero?",
        "clip",
        {"step": "30"},
        "In two cases of six: where the policy has already moved past the band in the direction "
        "that the advantage asks for. At ρ = 1.5 the good action's slope is 0, but the bad one's "
        "is −1.",
    ),
    Question(
        "Why is PPO on-policy if it uses importance sampling?",
        "importance",
        {"view": "derivation", "move": "-2", "step": "5"},
        "The ratio corrects the actions but not the states or the advantages. So the surrogate is "
        "right only near the policy that collected the batch, and old batches must be thrown away.",
    ),
    Question(
        "Normalising flips some advantages' signs: isn't that wrong?",
        "gae",
        {"view": "normalising", "step": "1"},
        "Only differences between actions matter. Subtracting a fixed number from every advantage "
        "leaves the expected gradient flat, and subtracting about their mean makes it less noisy.",
    ),
    Question(
        "How do gamma and lambda trade bias for variance?",
        "gae",
        {"view": "trade"},
        "A small λ trusts the critic, and is biased only if the critic is wrong; a large λ sums "
        "more noise. A smaller γ also cuts variance, by changing the goal. Turn the dials: the "
        "best λ moves.",
    ),
    Question(
        "KL penalty, clipping, or both?",
        "clip",
        {"view": "epochs", "step": "30"},
        "Either is enough: both keep the KL far below that of the unconstrained policy. The "
        "penalty pulls back but needs its β steered; the clip only stops pushing, and is simpler.",
    ),
    Question(
        "How can Rainbow use n-step returns with no off-policy correction?",
        "nstep",
        {"view": "replay"},
        "It accepts the bias and keeps n small. With n = 3, a rare reward spreads faster than with "
        "n = 1, and where windows hurt, it loses less than n = 10.",
    ),
    Question(
        "What if the episode ends inside the n-step window?",
        "nstep",
        {"step": "43"},
        "The window closes at the ending, whose reward counts, and the tail is flushed as shorter "
        "windows. After a time limit the bootstrap gets γᵏ for the k steps merged; after a "
        "terminal state, 0.",
    ),
)

ENDINGS = """
| | The task ended | A time limit cut it short |
|---|---|---|
| Gymnasium | `terminated` | `truncated` |
| GAE texts | `done` and `traj_flag` | `traj_flag` only |
| Rainbow texts | `terminal` and `done` | `done` only |
| The bootstrap | 0 | $V$ of the true final state |
| The sum | stops | stops |

Where both flags are set, terminated wins.
"""
SYMBOLS = r"""
| Symbol | Meaning |
|---|---|
| $r_t$ | reward for step $t$ |
| $V(s)$, $V'$ | the critic's value of a state, and of the next one |
| $\delta_t$, $A_t$ | TD error, advantage |
| $R$, $G$ | return: a discounted sum of rewards |
| $\gamma$, $\lambda$ | discount; how far the trace reaches |
| $\rho$ | new probability over old; the PPO paper's $r_t(\theta)$ |
| $\epsilon$ | half-width of the clip band; in replay, the least error |
| $\beta$ | weight of the KL penalty; in replay, the correction's exponent |
| $c_1$, $c_2$ | weights of the value loss and of the entropy $H$ |
| $n$, $k$ | window length, and the steps really merged |
| $\alpha$ | priority exponent; in TD learning, the step size |
| $w$ | a weight: for importance, or a compounded discount |
"""
