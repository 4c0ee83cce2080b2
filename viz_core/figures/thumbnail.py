"""The small pictures on the home page's cards."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from viz_core.figures.chart import Chart, Mark, Panel
from viz_core.figures.figure import Figure


def thumbnail(title: str, marks: Sequence[Mark]) -> Figure:
    """Marks without axes. The title describes them to screen readers."""
    chart = Chart([Panel("", marks, bare=True)], 1)
    return Figure("thumbnail", title, "chart", chart, size="thumbnail")


def bars(heights: Any, term: str, *, hollow: bool = False) -> Mark:
    opacity = 1 if hollow else 0.85
    return Mark("bars", np.arange(len(heights)), heights, term, opacity=opacity, hollow=hollow)
