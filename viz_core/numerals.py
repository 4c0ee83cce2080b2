"""The one place where a number becomes text, with enough digits to make printed sums true."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

DIGITS = 3
MOST_DIGITS = 15
"""A float holds no more than this many."""
ALL_DIGITS = 17
"""With this many, any two floats read differently."""
DUST = 1e-12
"""A result this much smaller than its terms is only what floating point leaves of a true 0."""


def num(value: float, digits: int = DIGITS) -> str:
    """A number as a lecturer would write it. A half rounds away from zero, as at school."""
    return _written(float(value), digits)


@lru_cache(4096)  # a figure repeats most of its numbers, and the next figure does too
def _written(value: float, digits: int) -> str:
    if not math.isfinite(value):
        return "–" if math.isnan(value) else str(value).replace("inf", "∞").replace("-", "−")
    if abs(value) < 1e9:
        digits = max(digits, len(str(int(abs(value)))))
    # 4.985 is stored as 4.98499…, so a nudge far below the last digit decides the ties.
    nudged = value * (1 + 10.0 ** -(digits + 8)) + 0.0
    text = f"{nudged:,.{digits}g}"
    if "e" in text:
        mantissa, exponent = text.split("e")
        is_whole = 1 <= abs(value) < 1e9
        text = f"{nudged:,.0f}" if is_whole else f"{mantissa}e{int(exponent)}"
    return text.replace("-", "−")


def exact(value: float) -> str:
    """A setting as it was given: γ = 0.9999 must not read as 1."""
    return num(value, 12)


def fixed(value: float, decimals: int) -> str:
    """With just so many decimals, for figures that stand in a column and are subtracted."""
    return f"{value:z,.{decimals}f}".replace("-", "−")


def percent(share: float) -> str:
    """Whole percents, except that only none reads as 0% and only all as 100%."""
    if 0 < share < 0.005:
        return "<1%"
    if 0.995 <= share < 1:
        return ">99%"
    return f"{math.floor(100 * share + 0.5 + 1e-9)}%"


def operand(value: float | str, digits: int = DIGITS) -> str:
    """A number, or its text, inside a sum or product: in brackets if negative."""
    text = value if isinstance(value, str) else num(value, digits)
    return f"({text})" if text.startswith("−") else text


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def without_dust(value: Any, size: Any) -> Any:
    """0 in place of a result such as 1.4e−17 whose terms were of about this `size`."""
    if isinstance(value, float) and isinstance(size, float):  # NumPy is slow on single numbers
        return 0.0 if abs(value) <= DUST * abs(size) else value
    return np.where(np.abs(value) <= DUST * np.abs(size), 0.0, value)[()]


@lru_cache(4096)
def read(text: str) -> float:
    """The number that a student reads in this text."""
    return float(text.replace("−", "-").replace(",", ""))


def true_sum(
    rule: Callable[..., float], result: float, *operands: float | str, digits: int = DIGITS
) -> list[str]:
    """The texts of the operands, then of the result, such that `rule` holds as printed.

    The result is the algorithm's own, rounded to `digits`. The operands get as many digits as a
    student with a calculator needs to arrive at it. An operand given as text is kept as it is.

    >>> true_sum(lambda a, b: a - b, 0.0451, 10.2312, 10.1861)
    ['10.2312', '10.1861', '0.0451']
    """
    return _true_texts(rule, result, operands, digits)[1]


def digits_needed(
    rule: Callable[..., float], result: float, *operands: float | str, digits: int = DIGITS
) -> int:
    """The fewest digits of the operands from which `rule` gives the result to its `digits`."""
    return _true_texts(rule, result, operands, digits)[0]


def _true_texts(
    rule: Callable[..., float], result: float, operands: Sequence[float | str], digits: int
) -> tuple[int, list[str]]:
    answer = num(result, digits)
    for places in range(DIGITS, MOST_DIGITS + 1):
        texts = [each if isinstance(each, str) else num(each, places) for each in operands]
        printed = list(map(read, texts))
        outcome = num(rule(*printed), digits)
        if outcome == answer or (result == 0 and _leaves_dust(rule, printed)):
            return places, [*texts, answer]
    # Only where even `MOST_DIGITS` fall short does this differ from the algorithm's own result.
    return MOST_DIGITS, [*texts, outcome if result else answer]


def _leaves_dust(rule: Callable[..., float], operands: list[float]) -> bool:
    """Whether the outcome is less than a speck of dust on one operand would add."""
    outcome = rule(*operands)
    for i, value in enumerate(operands):
        dusted = [*operands[:i], value * (1 + DUST), *operands[i + 1 :]]
        if abs(outcome) <= abs(rule(*dusted) - outcome):
            return True
    return False


def digits_apart(*values: float, least: int = DIGITS) -> int:
    """How many digits it takes for different numbers to read differently."""
    different = set(values)
    if len(different) == 1:
        return least
    for digits in range(least, ALL_DIGITS):
        if len({num(value, digits) for value in different}) == len(different):
            return digits
    return ALL_DIGITS


def told_apart(*values: float, digits: int = DIGITS) -> list[str]:
    """Texts in which different numbers read differently, as they must in `a < b`."""
    digits = digits_apart(*values, least=digits)
    return [num(value, digits) for value in values]
