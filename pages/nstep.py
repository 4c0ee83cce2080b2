from functools import partial

from viz_core.lessons.nstep import merging as nstep
from viz_core.lessons.nstep import sum_tree, which_n
from viz_core.ui.editor import editable, example_picker
from viz_core.ui.page import Page, show_page
from viz_core.ui.player import remembered


def merging(page: Page) -> None:
    settings = page.read(nstep.NStepSettings)
    example_picker(page, settings)
    page.controls(settings, "n", "gamma", "mistake")
    if settings.example in nstep.RUNNING and not settings.data:
        page.controls(settings, "seed")
    rows = nstep.source(settings).rows
    figure = partial(remembered, nstep.merging, settings)
    editable(page, "Edit the steps", nstep.TABLE, rows, settings.first, figure)
    page.explain("Why merge steps?", nstep.DERIVATION)


def tree(page: Page) -> None:
    settings = page.read(sum_tree.TreeSettings)
    page.controls(settings, "alpha", "beta", "n", "seed")
    page.draw(sum_tree.tree, settings)
    page.explain("Why a tree, and why weights?", sum_tree.NOTES)


def walk(page: Page) -> None:
    settings = page.read(which_n.WalkSettings)
    page.controls(settings, "repetitions", "seed")
    page.show(which_n.walk(page.gathered("Walking…", settings, which_n.walk_pieces(settings))))
    page.explain("About this experiment", which_n.WALK_NOTES)


def replay(page: Page) -> None:
    settings = page.read(which_n.ReplaySettings)
    page.controls(settings, "noise", "seeds", "seed")
    page.show(which_n.replay(page.gathered("Learning…", settings, which_n.replay_pieces(settings))))
    page.explain("About this experiment", which_n.REPLAY_NOTES)


show_page(
    "nstep",
    "n-step returns",
    merging=("Merging", merging),
    tree=("Sum tree", tree),
    walk=("Which n? Prediction", walk),
    replay=("Which n? Q-learning", replay),
)
