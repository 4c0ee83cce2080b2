"""How an assertion on a function fails."""

from viz_core.checker.report import Report


class Failure(AssertionError):
    """Its text is the report. `report` is None if there were no numbers to check."""

    def __init__(self, cause: Report | str) -> None:
        super().__init__(str(cause))
        self.report = cause if isinstance(cause, Report) else None
