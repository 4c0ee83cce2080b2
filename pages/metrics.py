from viz_core.lessons.metrics import record as metrics
from viz_core.ui.page import Page, show_page


def record(page: Page) -> None:
    settings = page.read(metrics.MetricSettings)
    page.controls(settings, "task", "gamma", "episodes", "seed")
    page.draw(metrics.record, settings, "Playing episodes…")
    page.explain("Write your own metric", metrics.NOTES)


show_page("metrics", "The maximum discounted return", record=("The record", record))
