"""Questions that learners ask, which /gae answers."""

from viz_core.lessons.declaration import Question

QUESTIONS = (
    Question(
        2,
        "Why is the return advantage plus value?",
        {"example": "sparse", "lambda": "1"},
        "returns",
        "An advantage is an estimated return minus the critic's value, so adding the value back "
        "recovers that estimate, the critic's target. Here λ = 1, and the bottom row is exactly the "
        "final reward discounted to each step.",
    ),
    Question(
        3,
        "Is a time limit a terminal state?",
        {"example": "limit", "mistake": "truncation-as-termination"},
        "advantage 0",
        "No: the task would have gone on. This critic is exactly right, so every advantage is 0. "
        "Treat that step as terminated, and each of those blameless actions is punished.",
    ),
    Question(
        8,
        "Normalising flips some advantages' signs: isn't that wrong?",
        {"view": "normalising"},
        "shifted",
        "Only differences between actions matter. Subtracting a fixed number from every advantage "
        "leaves the expected gradient flat, and subtracting about their mean makes it less noisy.",
    ),
    Question(
        9,
        "How do gamma and lambda trade bias for variance?",
        {"view": "trade"},
        "least error",
        "A small λ trusts the critic, and is biased only if the critic is wrong; a large λ sums "
        "more noise. A smaller γ also cuts variance, by changing the goal. Turn the dials: the "
        "best λ moves.",
    ),
)
