"""How an assertion on a function fails."""

from viz_core.checker.functions.loss.report import LossReport
from viz_core.checker.report import Report


class Failure(AssertionError):
    """Its text is the report. `report` is None if there were no numbers to check."""

    def __init__(self, cause: Report | LossReport | str) -> None:
        super().__init__(str(cause))
        self.report = None if isinstance(cause, str) else cause
