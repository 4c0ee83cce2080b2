from viz_core.figures.figure import Figure
from viz_core.figures.table import Row
from viz_core.lessons.gae import bias_variance, normalising, trajectories
from viz_core.lessons.gae import recursion as gae
from viz_core.ui.editor import editable, example_picker
from viz_core.ui.page import Page, show_page


def recursion(page: Page) -> None:
    settings = page.read(gae.GaeSettings)
    example_picker(page, settings)
    page.controls(settings, "gamma", "lambda", "mistake")
    if not settings.data:
        page.controls(settings, *gae.EXAMPLE_CONTROLS.get(settings.example, ()))

    rows: list[Row]
    if settings.example == "real" and not settings.data:
        rollout = page.computed("Training a critic…", trajectories.real_episode, settings.seed)
        rows = trajectories.rows_of(rollout)
    else:
        rows = gae.example_rows(settings)

    def figure() -> Figure:
        return gae.recursion(trajectories.rollout_of(rows, settings.first), settings)

    editable(page, "Edit the trajectory", trajectories.TABLE, rows, settings.first, figure)
    page.explain("Why this works", gae.DERIVATION)


def trade(page: Page) -> None:
    settings = page.read(bias_variance.TradeSettings)
    page.controls(settings, "critic_error", "noise", "gamma", "seed")
    page.draw(bias_variance.trade, settings)
    page.explain("How this is measured", bias_variance.NOTES)


def normalise(page: Page) -> None:
    settings = page.read(normalising.NormaliseSettings)
    page.controls(settings, "offset", "seed")
    page.draw(normalising.normalising, settings)


show_page(
    "gae",
    "Advantages with GAE",
    recursion=("The recursion", recursion),
    trade=("Bias and variance", trade),
    normalising=("Normalising", normalise),
)
