"""The guided tour of /nstep."""

from viz_core.lessons.declaration import Ask, Stop

TOUR = (
    Stop(
        "Steps wait in a queue, the deque, until it holds n of them.",
        "step 2 enters",
        "reward",
        free=("n", "gamma"),
    ),
    Stop(
        "The rewards are summed one by one. Predict R once the third is added.",
        "tuple 0 adds reward 1",
        "return",
        ask=Ask("tuple 0 adds reward 2", "total", "The third reward counts γ² times."),
        free=("gamma",),
    ),
    Stop(
        "The state reached stands in for the rest. Predict its discount.",
        "tuple 0 adds reward 2",
        "discount",
        ask=Ask("tuple 0 is complete", "discount", "Three steps were merged, so it is γ³."),
        free=("gamma",),
    ),
    Stop(
        "After a time limit only two steps are left in this window. Predict its discount.",
        "tuple 7 adds reward 1",
        "discount",
        ask=Ask(
            "tuple 7 is complete", "discount", "It is γᵏ for the k steps really merged, not γⁿ."
        ),
        free=("gamma",),
    ),
    Stop(
        "Each tuple then gets a priority, and a tree of sums draws them in proportion.",
        "draw 7 reaches its leaf",
        "priority",
        {"view": "tree"},
        free=("beta", "seed"),
    ),
)
