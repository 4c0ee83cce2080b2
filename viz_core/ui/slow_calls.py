"""Hand a view's slow calls to the workers, in place of running them on the spot."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

from viz_core.jobs.desk import Wait, Wanted
from viz_core.jobs.requests import Call
from viz_core.jobs.shares import Rank
from viz_core.lessons.declaration import Lesson, Params
from viz_core.lessons.slow import Unfinished, run_by
from viz_core.ui.answer import Answer
from viz_core.ui.lab import lab
from viz_core.ui.waiting import said


def wanted_for(calls: Sequence[partial[Any]]) -> Wanted:
    """Each call is shared by its function and arguments."""
    return [((call.func, call.args, *call.keywords.items()), partial(Call, call)) for call in calls]


class SlowCalls:
    """One screen's. It never blocks: an answer that needs more time says so."""

    def __init__(self) -> None:
        self.wait: Wait | None = None
        """What the last answer was waiting for."""
        self._keys: list[Hashable] = []
        self._before: Wait | None = None
        """The wait whose results the present answer has used."""

    def answer(self, lesson: Lesson, params: Params, edit: str, visitor: str, rank: Rank) -> Answer:
        self._before = None
        with run_by(partial(self._results, visitor, rank)):
            reply = Answer(lesson, params, edit)
        if not reply.unfinished:
            self.leave()
        return reply

    def leave(self) -> None:
        if self.wait:
            self.wait.close()
        self.wait = None

    def _results(
        self, visitor: str, rank: Rank, label: str, calls: Sequence[partial[Any]]
    ) -> list[Any]:
        wanted = wanted_for(calls)
        keys = [key for key, _ in wanted]
        if self.wait and self.wait.over.done() and keys == self._keys:
            self._before = self.wait
            return self.wait.results()  # asking afresh would try a failure again, and never tell it
        wait = lab().desk.ask(visitor, wanted, rank, self._before)
        if wait.over.done():
            return wait.results()
        self.leave()
        self.wait = wait
        self._keys = keys
        raise Unfinished(said(label, wait), wait.progress)
