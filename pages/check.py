from viz_core.lessons.check import review
from viz_core.ui import checker
from viz_core.ui.page import Page, show_page


def check(page: Page) -> None:
    checker.view(page)
    page.explain("Saving a rollout, and checking from pytest", review.NOTES)


show_page("check", "Check your own code", check=("Check", check))
