"""Slow parts of a view. They run on the spot, unless the view's host has workers for them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

T = TypeVar("T")
Runner = Callable[[str, Sequence[partial[Any]]], list[Any]]


class Unfinished(Exception):
    """The workers are still busy with a view's calls. The host asks for the view again later."""

    def __init__(self, waiting: str, progress: float) -> None:
        super().__init__(waiting)
        self.waiting = waiting
        self.progress = progress


def _on_the_spot(_: str, calls: Sequence[partial[Any]]) -> list[Any]:
    return [call() for call in calls]


_runner: ContextVar[Runner] = ContextVar("runner", default=_on_the_spot)


def results_of(waiting: str, calls: Sequence[partial[T]]) -> list[T]:
    """What each call returns. It must depend on its arguments alone, and those must be hashable."""
    return _runner.get()(waiting, calls)


@contextmanager
def run_by(runner: Runner) -> Iterator[None]:
    """Within this, `runner` gives the results of slow calls, or raises `Unfinished`."""
    before = _runner.set(runner)
    try:
        yield
    finally:
        _runner.reset(before)
