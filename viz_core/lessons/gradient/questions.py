"""Questions that learners ask, which /gradient answers."""

from viz_core.lessons.declaration import Question

QUESTIONS = (
    Question(
        13,
        "If every reward is positive, isn't every action reinforced?",
        {"view": "baseline"},
        "mean",
        "Yes, but chances sum to 1, so the action that is nudged harder wins on average. Here down "
        "nudges by −5 and up by +5.5. The signal is their small mean, and the rest is noise.",
    ),
    Question(
        14,
        "Why use an advantage, and not just the return?",
        {"view": "weights", "added": "100"},
        "advantage",
        "Both are right on average, but most of a return has nothing to do with the action. With "
        "100 added to every reward, the return's variance is thousands of times the advantage's.",
    ),
    Question(
        15,
        "Does a wrong critic bias the gradient?",
        {"view": "weights", "critic_error": "8"},
        "bias",
        "Not as a baseline: the dashed ring stays centred on the exact gradient. It does where its "
        "guess stands in for later rewards, as in the TD error.",
    ),
)
