"""n-step returns, and replaying them by priority."""

from viz_core.algorithms.nstep import nstep_returns
from viz_core.figures.figure import Figure
from viz_core.figures.thumbnail import bars, thumbnail
from viz_core.lessons.declaration import BESIDE_IT, Card, Editor, Lesson, Notes, View
from viz_core.lessons.nstep import merging, sum_tree, which_n, yours
from viz_core.lessons.nstep.questions import QUESTIONS
from viz_core.lessons.nstep.tour import TOUR


def picture() -> Figure:
    last_step = [0] * 9 + [1]
    merged = nstep_returns(last_step, last_step, [0] * 10, n=5, gamma=0.8)
    return thumbnail("A last reward that reaches five steps", [bars(merged.returns, "return")])


LESSON = Lesson(
    path="nstep",
    place=5,
    label="n-step",
    title="n-step returns",
    card=Card(
        BESIDE_IT,
        "n-step returns",
        "How many real rewards should an agent add up before it trusts its own estimate?",
        picture,
    ),
    views={
        "merging": View(
            title="Merging",
            question="How can one stored step carry the news of several rewards?",
            settings=merging.NStepSettings,
            figure=merging.merging,
            controls=merging.controls,
            editor=Editor(
                "Edit the steps",
                merging.TABLE,
                merging.example_rows,
                dragged=("reward",),
                notice=yours.notice,
            ),
            notes=Notes("Why merge steps?", merging.DERIVATION),
            examples=[{"example": "cartpole"}],
            waiting="Merging…",
            is_slow=lambda settings: len(merging.example_rows(settings)) * settings.n > 800,
        ),
        "tree": View(
            title="Sum tree",
            question="How does a replay buffer draw its most surprising steps more often?",
            settings=sum_tree.TreeSettings,
            figure=sum_tree.tree,
            notes=Notes("Why a tree, and why weights?", sum_tree.NOTES),
        ),
        "walk": View(
            title="Which n? Prediction",
            question="How many steps should a value estimate look ahead?",
            settings=which_n.WalkSettings,
            figure=which_n.prediction,
            notes=Notes("About this experiment", which_n.WALK_NOTES),
        ),
        "replay": View(
            title="Which n? Q-learning",
            question="Does the best n depend on the task?",
            settings=which_n.ReplaySettings,
            figure=which_n.control,
            notes=Notes("About this experiment", which_n.REPLAY_NOTES),
        ),
    },
    conclusion="Like GAE's λ, n weighs real rewards against an estimate. Whatever the method, "
    "how does one tell whether its agent is any good?",
    tour=TOUR,
    questions=QUESTIONS,
)
