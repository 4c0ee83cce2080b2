"""The total loss, taken apart into actor, critic and entropy terms."""

from functools import partial

import numpy as np

from viz_core.algorithms.inputs import Floats
from viz_core.algorithms.objectives import total_loss
from viz_core.figures.chart import DASHES, Axis, Chart, Mark, Panel, reading
from viz_core.figures.figure import Figure, Frame
from viz_core.figures.formula import formula
from viz_core.figures.listing import Listing
from viz_core.lessons.clip.one_batch import EPOCHS, optimise
from viz_core.lessons.slow import results_of
from viz_core.numerals import exact, num, true_sum
from viz_core.settings import Settings, seed, slider


class LossSettings(Settings):
    c1: float = slider(0.5, "Critic weight c₁", 0, 2, 0.05)
    c2: float = slider(0.1, "Entropy weight c₂", 0, 1, 0.01)
    seed: int = seed()


PARTS = {"actor": "objective", "critic": "value", "entropy": "entropy", "total": "ink"}
SUM = "{actor} + {c1} · {error} − {c2} · {entropy} = {total}"
INTRODUCTIONS = (
    "Training lowers one number, the loss, which has three terms. The first is minus the clipped "
    "objective, and trains the actor, which is another name for the policy. At the start the "
    "actor's term is 0: every ratio is 1, and normalised advantages average 0.",
    "The second term is the critic's squared error. Lowering it fits the values to the returns.",
    "The third term is minus the entropy, which measures how undecided the policy is. Lowering it "
    "keeps the agent trying other actions.",
)
"""The first frames bring in one term each."""
LISTING = Listing(
    total_loss, terms={"objective": "objective", "value": "value_loss c1", "entropy": "entropy c2"}
)
FORMULAS = {
    "loss": formula(
        r"\text{loss} = «objective|-L» + «value|c_1 (R - V)^2» - «entropy|c_2 H»",
        r"@total = «objective|@actor» + «value|@c1 \cdot @error» ~~ - «entropy|@c2 \cdot @entropy»",
    )
}
NOTES = """
One gradient step serves three aims: raise the clipped objective, fit the critic to the returns, and
keep some entropy so that the policy goes on exploring. This is the textbook network, one shared
ReLU layer with a policy head and a value head, so c₁ decides whose needs shape that layer.

The whole loop is: collect a batch, run GAE, normalise the advantages, then for a few epochs take
shuffled minibatches, clip the gradient's norm at 0.5, and step. A2C is the same loop with
log π · A as the objective and a single pass.
"""


def _printed_sum(actor: float, c1: float, error: float, c2: float, entropy: float) -> float:
    return actor + c1 * error - c2 * entropy


def _caption(epoch: int, terms: Floats) -> str:
    if epoch == 0:
        return INTRODUCTIONS[0]
    *moved, change = terms[:, epoch] - terms[:, 0]
    start = num(terms[-1, 0])
    now = num(terms[-1, epoch])
    total = f"has {'risen' if change > 0 else 'fallen'} from {start} to {now}"
    if start == now:
        total = f"is {now}, as at the start"
    most = list(PARTS)[np.abs(moved).argmax()]
    caption = f"After epoch {epoch} the total {total}; the {most} term has moved most."
    if epoch < len(INTRODUCTIONS):
        return f"{INTRODUCTIONS[epoch]} {caption}"
    if epoch == EPOCHS:
        caption += " Now the agent would collect a fresh batch and begin again. That is all of PPO."
    return caption


def parts(settings: LossSettings) -> Figure:
    c1 = settings.c1
    c2 = settings.c2
    optimising = partial(optimise, c1=c1, c2=c2, learning_rate=0.02, seed=settings.seed)
    (run,) = results_of("Optimising one batch…", [optimising])
    # The learner works in single precision, so its later decimals are only rounding errors.
    objective, error, entropy = run.parts.T.round(6)
    total = total_loss(objective, error, entropy, c1, c2)
    terms = np.array([-objective, c1 * error, -c2 * entropy, total])
    epochs = np.arange(EPOCHS + 1)
    frames = []
    for epoch in range(EPOCHS + 1):
        operands = -objective[epoch], exact(c1), error[epoch], exact(c2), entropy[epoch]
        texts = true_sum(_printed_sum, total[epoch], *operands)
        values = dict(zip(("actor", "c1", "error", "c2", "entropy", "total"), texts, strict=True))
        bars = [reading(SUM.format_map(values))]
        for place, (name, term) in enumerate(PARTS.items()):
            height = terms[place, epoch]
            bars.append(Mark("bars", [place], [height], term, name, opacity=0.8))
        show = {"upto": epoch, "marks": [bars]}
        frames.append(Frame(_caption(epoch, terms), "loss", values, LISTING.line("return"), show))
    room = 0.08 * np.ptp(terms)
    lines = [
        Mark("line", epochs, row, term, name, dash=dash, grows=True)
        for (name, term), row, dash in zip(PARTS.items(), terms, DASHES[::-1], strict=True)
    ]
    panels = [
        Panel(
            "The terms now",
            [],
            Axis("term of the loss", -0.6, 3.6, ticks=list(enumerate(PARTS))),
            Axis("loss", terms.min() - room, terms.max() + room),
        ),
        Panel("Over the epochs", lines, Axis("epoch", whole=True), Axis("loss"), seeks=True),
    ]
    title = "The actor, critic and entropy terms of the loss on one batch"
    return Figure(
        "loss",
        title,
        "chart",
        Chart(panels, stops=epochs),
        frames,
        FORMULAS,
        LISTING.html,
        seconds=0.45,
    )
