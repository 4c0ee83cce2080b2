"""Numbers as text, and the student's calculator that the other tests rely on."""

import importlib
import math
import pkgutil

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.lessons import printed
from viz_core import lessons
from viz_core.algorithms.objectives import adapt_beta
from viz_core.figures.figure import Figure, Frame
from viz_core.figures.formula import formula
from viz_core.figures.listing import Listing
from viz_core.numerals import num, operand, percent, told_apart, true_sum, without_dust


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (4.985, "4.99"),
        (-0.1245, "−0.125"),
        (-0.0, "0"),
        (999.7, "1,000"),
        (12345.5, "12,346"),
        (1e-18, "1e−18"),
        (2.5e12, "2.5e12"),
        (-math.inf, "−∞"),
        (math.nan, "–"),
    ],
)
def test_one_text_for_one_number(value, text):
    assert num(value) == text


def test_only_all_and_none_read_as_all_and_none():
    assert [percent(x) for x in (0, 0.001, 0.285, 0.999, 1)] == ["0%", "<1%", "29%", ">99%", "100%"]


def test_dust_is_judged_against_its_terms():
    assert without_dust(0.9 * 0.1 - 0.09, 0.09) == 0
    assert without_dust(0.01**9, 0.01**9) > 0


def test_close_numbers_are_told_apart():
    assert told_apart(1.23449, 1.23441) == ["1.2345", "1.2344"]


@given(*[st.floats(-1e9, 1e9, allow_subnormal=False)] * 2, st.floats(0, 1), st.floats(-1, 1))
@example(0.0, 4999995.0, 0.015625, 0.0)
def test_a_sum_is_true_as_printed_however_much_cancels(reward, following, gamma, gap):
    value = reward + gamma * following + gap
    delta = without_dust(reward + gamma * following - value, abs(reward) + abs(value))
    texts = true_sum(lambda r, g, n, v: r + g * n - v, delta, reward, gamma, following, value)
    assert printed.assert_sentence("{} + {} × {} − {} = {}".format(*map(operand, texts))) == 1


def sums_in(latex, **values):
    frame = Frame("", "it", values)
    return printed.assert_sums(Figure("", "", "", None, formulas={"it": formula(latex)}), frame)


@pytest.mark.parametrize(
    ("latex", "right", "wrong"),
    [
        (r"«delta|\delta_t» = 1 + 0.9 \cdot 10.1 - 10.2 ~~ = @x", "−0.11", "−0.0451"),
        (r"@x = (3 \,/\, 2)^{-0.4}", "0.85", "0.851"),
        (r"\rho = 1.5,\; A = 1: ~~ \;\min(1.5, 1.2) = @x", "1.2", "1.5"),
        (r"= 2 + 0.9^{3} \cdot V(s_k) ~~ = 2 + @x \cdot V(s_k)", "0.729", "0.73"),
        (r"@x < 1.23", "1.229", "1.23"),
        (r"@x \le \rho \le 1.2", "0.8", "1.3"),
        (r"1000 + 234.4 = @x", "1,234", "1,235"),
        (r"0.1 - @x = 0", "0.1", "0.0999"),
        (r"-@x + 1 = 3", "(−2)", "2"),
    ],
)
def test_the_calculator_tells_true_from_false(latex, right, wrong):
    assert sums_in(latex, x=right) == 1
    with pytest.raises(AssertionError):
        sums_in(latex, x=wrong)


def test_a_listing_brings_its_constants_and_a_term_can_borrow_a_colour():
    listing = Listing(adapt_beta, terms={"weight:delta": "beta"})
    figure = Figure("", "", "", None, listing=listing.html)
    assert printed.run_listing(figure)["adapt_beta"](1, 0.1, 0.01) == 2
    assert "beta * 2" in printed.listing_text(figure).splitlines()[listing.line("beta * 2")]
    borrowed = 'data-term="weight" style="--colour:var(--delta)"'
    assert borrowed in listing.html and borrowed in formula(r"«weight:delta|\beta»")


@pytest.mark.slow
def test_every_lessons_listing_runs_with_nothing_in_scope():
    found = pkgutil.walk_packages(lessons.__path__, "viz_core.lessons.")
    modules = [importlib.import_module(module.name) for module in found]
    listings = [each for m in modules for each in vars(m).values() if isinstance(each, Listing)]
    assert len(listings) >= 12
    for listing in listings:
        assert printed.run_listing(Figure("", "", "", None, listing=listing.html))
