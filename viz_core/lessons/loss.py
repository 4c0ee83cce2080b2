"""The total loss, taken apart into actor, critic and entropy terms."""

import numpy as np

from viz_core.algorithms.objectives import total_loss
from viz_core.experiments.one_batch import EPOCHS, optimise
from viz_core.lessons.chart import DASHES, Axis, Chart, Mark, Panel, note
from viz_core.lessons.figure import Figure, Frame
from viz_core.lessons.numerals import num, operand
from viz_core.lessons.working import Listing, formula
from viz_core.settings import Settings, seed, slider


class LossSettings(Settings):
    c1: float = slider(0.5, "Critic weight c₁", 0, 2, 0.05)
    c2: float = slider(0.1, "Entropy weight c₂", 0, 1, 0.01)
    seed: int = seed()


PARTS = {"actor": "objective", "critic": "value", "entropy": "entropy", "total": "ink"}
LISTING = Listing(
    total_loss, terms={"objective": "objective", "value": "value_loss c1", "entropy": "entropy c2"}
)
FORMULAS = {
    "loss": formula(
        r"\text{loss} = -«objective|L» + «value|c_1 (R - V)^2» - «entropy|c_2 H»",
        r"@total = -«objective|@objective» + «value|@c1 \cdot @error» ~~ - «entropy|@c2 \cdot "
        r"@entropy»",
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


def parts(settings: LossSettings) -> Figure:
    """Trains, so it runs in a worker."""
    c1, c2 = settings.c1, settings.c2
    objective, error, entropy = np.transpose(
        optimise({**settings.model_dump(), "learning_rate": 0.02}).parts
    )
    total = total_loss(objective, error, entropy, c1, c2)
    terms = np.array([-objective, c1 * error, -c2 * entropy, total])
    epochs, frames = np.arange(EPOCHS + 1), []
    for epoch in epochs:
        bars = []
        for place, (term, height) in enumerate(zip(PARTS.values(), terms[:, epoch], strict=True)):
            bars += [
                Mark("bars", [place], [height], term, opacity=0.8),
                note(place, max(height, 0), num(round(height, 4)), term),
            ]
        if epoch:
            moved = terms[:3, epoch] - terms[:3, 0]
            caption = (
                f"After epoch {epoch} the total has changed by {num(total[epoch] - total[0])}; "
                f"the {list(PARTS)[np.abs(moved).argmax()]} term has moved most."
            )
        else:
            caption = (
                "At the start the actor's term is 0: every ratio is 1, and normalised advantages "
                "average 0."
            )
        values = {
            "total": num(total[epoch]),
            "objective": operand(round(objective[epoch], 4)),
            "c1": num(c1),
            "c2": num(c2),
        }
        values |= {"error": num(error[epoch]), "entropy": num(entropy[epoch])}
        frames.append(
            Frame(caption, "loss", values, LISTING.line("return"), {"upto": epoch, "marks": [bars]})
        )
    room = 0.25 * np.ptp(terms)
    lines = [
        Mark("line", epochs, row, term, name, dash=dash, grows=True)
        for (name, term), row, dash in zip(PARTS.items(), terms, DASHES[::-1], strict=True)
    ]
    panels = [
        Panel(
            "The terms now",
            [],
            Axis("", -0.6, 3.6, ticks=list(enumerate(PARTS))),
            Axis("", terms.min() - room / 3, terms.max() + room),
        ),
        Panel("Over the epochs", lines, Axis("epoch", whole=True), seeks=True),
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
        start=8,
        seconds=0.45,
    )
