"""What the scheduler needs to know of a piece of work."""

import time
from collections.abc import Callable
from typing import Any


class Job:
    """Work that is done one call at a time. A call must be safe to make again."""

    def __init__(self, owner: str) -> None:
        self.owner = owner
        self.busy = False
        self.failures = 0
        self.turn = -1
        self.touched = time.monotonic()

    def due(self) -> float:
        """When it next wants a worker, on the monotonic clock; infinity if it does not."""
        raise NotImplementedError

    def call(self) -> Callable[[], Any]:
        raise NotImplementedError

    def accept(self, result: Any) -> None:
        raise NotImplementedError

    def fail(self, message: str) -> None:
        raise NotImplementedError
