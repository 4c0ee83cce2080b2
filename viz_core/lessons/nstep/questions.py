"""Questions that learners ask, which /nstep answers."""

from viz_core.lessons.declaration import Question

QUESTIONS = (
    Question(
        11,
        "How can Rainbow use n-step returns with no off-policy correction?",
        {"view": "replay"},
        None,
        "It accepts the bias and keeps n small. With n = 3, a rare reward spreads faster than with "
        "n = 1, and where windows hurt, it loses less than n = 10.",
    ),
    Question(
        12,
        "What if the episode ends inside the n-step window?",
        {},
        "tuple 7 is complete",
        "The window closes at the ending, whose reward counts, and the tail is flushed as shorter "
        "windows. After a time limit the bootstrap gets γᵏ for the k steps merged; if the episode "
        "terminated, 0.",
    ),
)
