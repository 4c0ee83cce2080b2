"""Stop on Ctrl-C, SIGTERM or SIGHUP, but never in the middle of saving."""

import signal
from typing import Any, Self

STOPPING = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


class Signals:
    """While `interrupting`, the first signal raises KeyboardInterrupt. Others are only noted."""

    def __init__(self) -> None:
        self.interrupting = False
        self.received: int | None = None

    def __enter__(self) -> Self:
        # A signal that is ignored stays so: that is how `nohup` works.
        heeded = [each for each in STOPPING if signal.getsignal(each) != signal.SIG_IGN]
        self._before = {each: signal.signal(each, self._note) for each in heeded}
        return self

    def __exit__(self, *error: object) -> None:
        for each, handler in self._before.items():
            signal.signal(each, handler)

    def _note(self, number: int, frame: Any) -> None:
        self.received = self.received or number
        if self.interrupting:
            self.interrupting = False
            raise KeyboardInterrupt
