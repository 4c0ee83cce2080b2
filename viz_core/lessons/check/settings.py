"""What the checker's page may be told about a rollout."""

from viz_core.checker.diagnose.check_nstep import LONGEST_WINDOW
from viz_core.lessons.check import review
from viz_core.settings import Settings, choice, number

RECOVERED = "Leave it empty to have it recovered."


class CheckSettings(Settings):
    example: str = choice("normalised", "Or try an example", review.EXAMPLES)
    gamma: float | None = number(None, "γ", 0, 1, 0.01, RECOVERED)
    lambda_: float | None = number(None, "λ", 0, 1, 0.01, RECOVERED)
    n: int | None = number(None, "n", 1, LONGEST_WINDOW, help=f"For n-step tuples. {RECOVERED}")
