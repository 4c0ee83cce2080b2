"""What stands in a verdict, and how it is marked."""

import numpy as np
import pytest

from tests import rows
from tests.samples import forward_gae
from viz_core.checker.probe import as_csv, probe

pytestmark = pytest.mark.slow


def formulas(page):
    """Each row's terms, with those that are lit in angle brackets."""

    def cell(node):
        is_lit = any(each[0] == "mark" for each in rows.walk([node]))
        return f"<{rows.text_of(node)}>" if is_lit else rows.text_of(node)

    lines = (node for node in rows.walk(page.nodes) if node[0] == "tr")
    return [" ".join(map(cell, line[2:])) for line in lines]


def test_a_slip_on_no_list_has_its_formula_over_the_right_one(visit):
    page = visit("/check?example=unlisted")
    assert formulas(page) == [
        "yours A[t] = <0.9 r[t]> + 0.9 V′[t] − V[t] + 0.72 A[t+1]",
        "right A[t] = <r[t]> + 0.9 V′[t] − V[t] + 0.72 A[t+1]",
    ]
    assert "V′ value of the state reached" in page.text("formulas")
    assert formulas(page.press("A time limit dropped"))[0] == "yours A[t] = r[t] <nothing> − V[t]"
    assert formulas(page.press("Wrong returns"))[1] == "right return[t] = <A[t]> + V[t] <nothing>"


def test_only_a_match_without_a_doubt_is_green(visit):
    page = visit("/check")
    assert page.app.success and "<" not in "".join(formulas(page))
    given = probe()
    never, done = np.zeros(14, bool), given.pop("terminated") | given.pop("truncated")
    given |= {"advantage": forward_gae(*given.values(), never, done, 0.9, 0.8), "done": done}
    page.act("check", as_csv(given).encode(), "mine.csv")
    assert not page.app.success and "Match" in page.complaints and " Or " in page.complaints
