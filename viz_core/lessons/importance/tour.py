"""The guided tour of /importance."""

from viz_core.lessons.declaration import Ask, Stop

TOUR = (
    Stop(
        "We ask about the new policy p, but hold actions of the old policy q. Each counts p/q "
        "times: that is its dot's area.",
        "sample 4",
        "ratio",
        free=("f", "q_mean", "q_spread", "p_mean", "p_spread", "seed"),
    ),
    Stop(
        "Let the two policies be the same. Of 10,000 samples, how many are effective?",
        "sample 28",
        "ratio",
        {"q_mean": "0", "q_spread": "1"},
        Ask("sample 10000", "ess", "Every weight is 1, so every sample counts in full."),
        free=("f", "seed"),
    ),
    Stop(
        "Move the old policy away, and the weighted estimate still finds the mean, with more noise.",
        "sample 10000",
        "return",
    ),
    Stop(
        "Move it far, and the estimate is wrong while its sampled variance looks modest.",
        "sample 10000",
        "return",
        {"f": "line", "q_mean": "4.5", "q_spread": "1"},
    ),
    Stop(
        "This is the true gradient. PPO makes two approximations to it: with the policy "
        "unmoved, predict what they leave.",
        "true gradient",
        "objective",
        {"view": "derivation", "move": "0"},
        Ask("surrogate", "value", "At the old policy both approximations are exact."),
    ),
    Stop(
        "Away from the old policy they fail, so PPO must keep its steps small.",
        "stay close",
        "objective",
        {"view": "derivation", "top": "icy", "move": "3"},
    ),
)
