from viz_core.lessons.importance import derivation
from viz_core.lessons.importance import sampling as importance
from viz_core.ui.page import Page, show_page


def sampling(page: Page) -> None:
    settings = page.read(importance.ImportanceSettings)
    page.presets("Case", importance.PRESETS, settings)
    page.controls(settings, "f", "q_mean", "q_spread", more=["p_mean", "p_spread", "seed"])
    page.draw(importance.sampling, settings)
    page.explain("Why the means agree and the variances don't", importance.DERIVATION)


def to_ppo(page: Page) -> None:
    settings = page.read(derivation.DerivationSettings)
    page.controls(settings, "move")
    page.draw(derivation.to_ppo, settings)
    page.explain("About this task", derivation.NOTES)


show_page(
    "importance",
    "Importance sampling",
    sampling=("Weighted samples", sampling),
    derivation=("From there to PPO", to_ppo),
)
