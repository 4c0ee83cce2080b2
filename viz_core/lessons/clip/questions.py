"""Questions that learners ask, which /clip answers."""

from viz_core.lessons.declaration import Question

QUESTIONS = (
    Question(
        1,
        "Isn't the ratio always 1?",
        {"view": "epochs"},
        "epoch 0",
        "Only before the first gradient step. PPO takes many steps on one batch while the old "
        "probabilities stay fixed. Press play and watch the ratios move apart.",
    ),
    Question(
        4,
        "Why does the policy move far despite clipping?",
        {"view": "epochs", "learning_rate": "0.1"},
        "epoch 1",
        "Clipping removes a sample's incentive to go further, but nothing pulls it back. At this "
        "large learning rate, the first epoch overshoots the band before the clip can act. At "
        "0.02, the same epoch leaves every ratio inside.",
    ),
    Question(
        5,
        "Min or max when the advantage is negative?",
        {},
        "ratio 0.5",
        "Always the minimum, of the two products. With A = −1 and ρ = 0.5 that is the clipped "
        "−0.8. It looks like a maximum only if you take A outside: A · max(ρ, 1 − ε).",
    ),
    Question(
        6,
        "Doesn't clipping make the gradient zero?",
        {},
        "ratio 1.5",
        "In two cases of six: where the policy has already moved past the band in the direction "
        "that the advantage asks for. At ρ = 1.5 the good action's slope is 0, but the bad one's "
        "is −1.",
    ),
    Question(
        10,
        "KL penalty, clipping, or both?",
        {"view": "epochs"},
        "epoch 30",
        "Either is enough: both keep the KL far below that of the unconstrained policy. The "
        "penalty pulls back but needs its β steered; the clip only stops pushing, and is simpler.",
    ),
)
