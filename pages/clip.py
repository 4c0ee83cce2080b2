from viz_core.lessons.clip import epochs, loss, penalty, surfaces
from viz_core.lessons.clip import objective as clip
from viz_core.ui.page import Page, show_page


def objective(page: Page) -> None:
    settings = page.read(clip.ClipSettings)
    page.controls(settings, "epsilon", "advantage")
    page.draw(clip.objective, settings)
    page.explain("Why the minimum?", clip.DERIVATION)


def surface(page: Page) -> None:
    settings = page.read(surfaces.SurfaceSettings)
    page.controls(settings, "epsilon", "over", "height")
    page.draw(surfaces.surfaces, settings)


def kl_penalty(page: Page) -> None:
    settings = page.read(penalty.PenaltySettings)
    page.controls(settings, "kl_target", "epsilon", "seed")
    page.draw(penalty.iterations, settings, "Training with the penalty…")
    page.explain("Penalty or clip?", penalty.NOTES)


def one_batch(page: Page) -> None:
    settings = page.read(epochs.EpochSettings)
    page.controls(settings, "epsilon", "beta", "learning_rate", "seed")
    page.draw(epochs.three_ways, settings, "Optimising one batch three ways…")


def total_loss(page: Page) -> None:
    settings = page.read(loss.LossSettings)
    page.controls(settings, "c1", "c2", "seed")
    page.draw(loss.parts, settings, "Optimising one batch…")
    page.explain("The whole loop", loss.NOTES)


show_page(
    "clip",
    "PPO's objective",
    objective=("The clip", objective),
    surface=("In 3D", surface),
    penalty=("KL penalty", kl_penalty),
    epochs=("Epoch by epoch", one_batch),
    loss=("Total loss", total_loss),
)
