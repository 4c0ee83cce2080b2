"""The home page's tables of endings and symbols."""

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
