"""The guided tour of /gradient."""

from viz_core.lessons.declaration import Ask, Stop

_WEIGHTS = {"view": "weights"}
TOUR = (
    Stop(
        "The frog has crossed the pond once. Predict the return of this episode.",
        "episode 1, hop 3",
        "reward",
        ask=Ask("return", "G", "The return is the sum of the episode's four rewards."),
        free=("bonus", "subtract", "step_size", "seed"),
    ),
    Stop(
        "That return made all four hops more likely, even the one onto the wasp. Only over many "
        "episodes do the better hops win. Press play to watch.",
        "nudge 1",
        "policy",
    ),
    Stop(
        "Now every reward is 100 higher, and the frog never leaves the first route that it tried. "
        "Tick “Subtract a baseline” to mend that.",
        "nudge 100",
        "policy",
        {"bonus": "100"},
    ),
    Stop(
        "With no baseline, the two nudges averaged 0.25. Here b is 4. Predict their mean.",
        "up",
        "value",
        {"view": "baseline", "baseline": "4"},
        Ask("mean", "mean", "A baseline changes each nudge, but never their mean."),
    ),
    Stop(
        "Every hop has the whole return for its weight. Predict the weight of the hop from X, "
        "once the reward before it is left out.",
        "return",
        "reward",
        _WEIGHTS,
        Ask("reward to go", "w", "That is its reward to go: the rewards from that hop onwards."),
        free=("added", "critic_error", "seed"),
    ),
    Stop(
        "Predict the TD error of the hop from X to Y: its reward, plus Y's value, minus X's value.",
        "advantage",
        "value",
        _WEIGHTS,
        Ask("TD error", "w", "No reward after that hop enters it, so their luck is gone."),
        free=("added", "critic_error", "seed"),
    ),
    Stop(
        "Drag the critic's error. The TD error's cloud slides off the exact gradient, while the "
        "dashed ring of the third weight stays centred.",
        "bias",
        "delta",
        _WEIGHTS,
        free=("added", "critic_error", "seed"),
    ),
)
