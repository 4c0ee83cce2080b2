"""Each bug as a student would write it: plain loops that share nothing with the checker."""

import numpy as np

GAE_BUGS = [
    "truncation-as-termination",
    "bootstrap-from-reset",
    "bootstrap-from-current",
    "bootstrap-after-termination",
    "trace-not-cut",
    "no-episode-cut",
    "done-off-by-one",
    "stale-last-value",
    "delta-without-gamma",
    "integer-dtype",
    "returns-not-advantages",
]
NSTEP_BUGS = [
    "window-crosses-episodes",
    "tail-lost",
    "bootstrap-gamma",
    "bootstrap-gamma-n",
    "ending-reward-masked",
    "truncation-as-termination",
]
NAMES = ("reward", "value", "next_value", "terminated", "truncated")


def student_gae(
    rewards, values, next_values, terminated, truncated, gamma, lam, bugs=(), late=False
):
    length, carried = len(rewards), 0
    advantages = np.zeros(length, int if "integer-dtype" in bugs else np.asarray(values).dtype)
    for t in reversed(range(length)):
        ended, cut, following = terminated[t], truncated[t] and not terminated[t], next_values[t]
        next_row = values[t + 1] if t + 1 < length else following
        if cut and "bootstrap-from-reset" in bugs:
            following = next_row
        if cut and "bootstrap-from-current" in bugs:
            following = values[t]
        drop = (ended and "bootstrap-after-termination" not in bugs) or (
            cut and "truncation-as-termination" in bugs
        )
        stop = (ended or cut) and "trace-not-cut" not in bugs
        if "no-episode-cut" in bugs:
            drop, stop, following = False, False, next_row
        if "done-off-by-one" in bugs:
            other, following = t - 1 if late else t + 1, next_row
            drop = stop = 0 <= other < length and (terminated[other] or truncated[other])
        if t == length - 1 and "stale-last-value" in bugs:
            following = values[t]
        delta = (
            rewards[t]
            - values[t]
            + (0 if drop else following * (1 if "delta-without-gamma" in bugs else gamma))
        )
        advantages[t] = delta + (0 if stop else gamma * lam * carried)
        carried = advantages[t]
    return advantages + values if "returns-not-advantages" in bugs else advantages


def student_nstep(rewards, terminated, truncated, n, gamma, bugs=()):
    returns, discounts = np.zeros((2, len(rewards)))
    for t in range(len(rewards)):
        for k, at in enumerate(range(t, min(t + n, len(rewards))), 1):
            done = terminated[at] or truncated[at]
            returns[t] += (
                gamma ** (k - 1) * rewards[at] * (not (done and "ending-reward-masked" in bugs))
            )
            if done and "window-crosses-episodes" not in bugs:
                break
        power = 1 if "bootstrap-gamma" in bugs else n if "bootstrap-gamma-n" in bugs else k
        discounts[t] = gamma**power * (
            not (done if "truncation-as-termination" in bugs else terminated[at])
        )
        if k < n and "tail-lost" in bugs:
            returns[t] = discounts[t] = np.nan
    return returns, discounts


def with_advantages(rollout, gamma=0.9, lam=0.8, bugs=(), **options):
    columns = [array.reshape(len(array), -1).T for array in rollout]
    each = [student_gae(*env, gamma, lam, bugs, **options) for env in zip(*columns, strict=True)]
    return dict(zip(NAMES, rollout, strict=True)) | {
        "advantage": np.transpose(each).reshape(rollout[0].shape)
    }
