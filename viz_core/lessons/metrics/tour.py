"""The guided tour of /metrics."""

from viz_core.lessons.declaration import Ask, Stop

TOUR = (
    Stop(
        "The agent plays at random, and a metric is shown each step's reward and discount.",
        "first step",
        "reward",
    ),
    Stop(
        "This episode filled the board. Its discounts shift by one, since each applies to "
        "what follows.",
        "best episode: shift",
        "discount",
    ),
    Stop(
        "Now they compound. Predict the weight of the ninth reward.",
        "best episode: shift",
        "delta",
        ask=Ask(
            "best episode: compound", "w", "It is the product of the eight discounts before it."
        ),
    ),
    Stop(
        "Predict the episode's discounted return: the sum of each weight times its reward.",
        "best episode: compound",
        "return",
        ask=Ask(
            "best episode: sum",
            "total",
            "Without compounding you would get the famous wrong figure beside it.",
        ),
    ),
    Stop(
        "One lucky episode sets the maximum. The mean says how the policy really does.",
        "summary",
        "value",
    ),
)
