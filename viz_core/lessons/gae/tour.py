"""The guided tour of /gae."""

from viz_core.lessons.declaration import Ask, Stop

_DIALS = ("gamma", "lambda", "mistake")
TOUR = (
    Stop(
        "Each step gets a TD error: its reward, plus γ times the next value, minus its own value.",
        "TD error 0",
        "delta",
        free=_DIALS,
    ),
    Stop(
        "Step 2 is terminated. Predict its TD error δ₂.",
        "TD error 1",
        "value",
        ask=Ask("TD error 2", "delta", "Nothing follows a terminated step, so δ is just r − V."),
        free=_DIALS,
    ),
    Stop(
        "Step 6 hits a time limit. Predict δ₆.",
        "TD error 5",
        "value",
        ask=Ask(
            "TD error 6",
            "delta",
            "The task would have gone on, so γ times the final state's value still counts.",
        ),
        free=_DIALS,
    ),
    Stop(
        "Now backwards: the last advantage is its own δ. Predict the one before it, A₈.",
        "advantage 9",
        "advantage",
        ask=Ask("advantage 8", "a", "It is δ₈ plus γλ times A₉."),
        free=_DIALS,
    ),
    Stop(
        "At an ending the trace stops: step 6 inherits nothing from the next episode.",
        "advantage 6",
        "discount",
        free=_DIALS,
    ),
    Stop(
        "With λ = 1 a lone reward reaches every earlier step. Drag λ to 0 and it reaches none.",
        "advantage 0",
        "advantage",
        {"example": "sparse", "lambda": "1"},
        free=("lambda",),
    ),
)
