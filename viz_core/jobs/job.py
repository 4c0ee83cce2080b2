"""What the scheduler needs to know of a piece of work."""

import time
from collections.abc import Callable
from typing import Any

from viz_core.jobs.shares import Claim, Rank

SHORT_CALL = 0.1
"""The seconds that a call is meant to take."""


class Job:
    """Work that is done one call at a time. A call must be safe to make again."""

    def __init__(self, owner: str) -> None:
        self.owner = owner
        self.busy = False
        self.failures = 0
        self.touched = time.monotonic()
        """When someone last wanted it."""
        self.rank = Rank.VISITOR
        self.claim: Claim | None = None
        self.used = 0.0
        """The seconds that it has had under that claim."""
        self.waiting_since = self.touched

    def due(self) -> float:
        """When it next wants a worker, on the monotonic clock; infinity if it does not."""
        raise NotImplementedError

    def seconds(self) -> float:
        """About how much of a worker's time it asks for now."""
        raise NotImplementedError

    def call_seconds(self) -> float:
        """About how long its next call will take."""
        raise NotImplementedError

    def call(self) -> Callable[[], Any]:
        raise NotImplementedError

    def accept(self, result: Any) -> None:
        raise NotImplementedError

    def fail(self, message: str) -> None:
        raise NotImplementedError
