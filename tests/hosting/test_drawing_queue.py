import asyncio
from functools import partial

import pytest

from tests.visitor import play
from viz_core.jobs.shares import Rank
from viz_core.ui.drawing_queue import DrawingQueue


def test_the_host_is_drawn_first_previews_last_and_what_was_given_up_never():
    async def scene():
        queue, order = DrawingQueue(), []
        ranks = {"gone": Rank.HOST, "held": Rank.PREVIEW, "ann": Rank.VISITOR, "bo": Rank.VISITOR}
        ranks["host"] = Rank.HOST
        gone, *rest = (queue.add(rank, partial(order.append, name)) for name, rank in ranks.items())
        gone.cancel()
        await asyncio.wait_for(asyncio.gather(*rest), 5)
        return order

    assert play(scene()) == ["host", "ann", "bo", "held"]


def test_a_figure_that_fails_does_not_stop_the_queue():
    async def scene():
        queue = DrawingQueue()
        bad, good = queue.add(Rank.VISITOR, lambda: 1 / 0), queue.add(Rank.VISITOR, lambda: 7)
        with pytest.raises(ZeroDivisionError):
            await bad
        return await asyncio.wait_for(good, 5)

    assert play(scene()) == 7
