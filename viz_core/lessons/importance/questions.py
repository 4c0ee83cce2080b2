"""Questions that learners ask, which /importance answers."""

from viz_core.lessons.declaration import Question

QUESTIONS = (
    Question(
        7,
        "Why is PPO on-policy if it uses importance sampling?",
        {"view": "derivation", "move": "-2"},
        "surrogate",
        "The ratio corrects the actions but not the states or the advantages. So the surrogate is "
        "right only near the policy that collected the batch, and old batches must be thrown away.",
    ),
)
