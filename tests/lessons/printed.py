"""Check a figure as a student would: from its printed text alone, with a calculator.

Nothing here uses the code that formats the numbers.
"""

import builtins
import dis
import html
import operator
import re
from collections import defaultdict
from dataclasses import fields, is_dataclass
from decimal import Decimal
from functools import cache
from itertools import pairwise
from types import CodeType
from xml.etree import ElementTree

from viz_core.figures.chart import Panel

NUMBER = r"−?\d+(?:,\d{3})*(?:\.\d+)?(?:e−?\d+)?"
ORDERS = {"<": operator.lt, ">": operator.gt, "≤": operator.le, "≥": operator.ge}
SIGNS = {"+": "+", "−": "-", "·": "*", "⋅": "*", "×": "*", "/": "/", "^": "**"}
SIGNS |= {word: word for word in ("(", ")", ",", "min", "max")}
BREAK = ";"
FLOAT_ERROR = Decimal("1e-14")


def value_of(text):
    return Decimal(text.strip("()").replace("−", "-").replace(",", ""))


def numbers_in(text):
    """The texts of the numbers in a caption or label, less sub- and superscripts."""
    return re.findall(NUMBER, re.sub(r"[_^]\{[^}]*\}", "", text))


def half_a_digit(text, least=3):
    """How far a number may be from this text. Zeros that were left off count: 5 stands for 5.00."""
    value = value_of(text)
    if not value:
        return Decimal(0)
    return Decimal(10) ** min(value.as_tuple().exponent, value.adjusted() + 1 - least) / 2


def assert_rounds_to(value, text, least=3, dust=0):
    """`text` is `value`, correctly rounded. A value within `dust` of 0 may read as 0."""
    value = Decimal(float(value))
    allowed = half_a_digit(text, least) + abs(value) * Decimal("1e-10") + Decimal(float(dust))
    assert abs(value - value_of(text)) <= allowed, f"{value:.12g} is printed as {text}"


@cache
def _parsed(markup):
    return ElementTree.fromstring(re.sub(r' xmlns="[^"]*"', "", f"<rows>{markup}</rows>"))


def _tokens(node, values):
    if slot := node.get("data-slot"):
        assert slot in values, f"the slot {slot} is left empty"
        return re.findall(rf"{NUMBER}|\S", values[slot])
    parts = [_tokens(child, values) for child in node]
    if node.tag == "msup":
        return [*parts[0], "^", "(", *parts[1], ")"]
    if node.tag == "mfrac":
        return ["(", "(", *parts[0], ")", "/", "(", *parts[1], ")", ")"]
    if node.tag == "msub":
        return ["_".join("".join(part) for part in parts)]
    if node.tag == "mspace":
        return [BREAK] if float(node.get("width", "0em").removesuffix("em")) > 0.25 else []
    own = [node.text.strip()] if node.text and node.text.strip() else []
    return own + [token for part in parts for token in part]


def formula_rows(figure, frame):
    """Each row of the frame's formula, filled in, as a list of tokens."""
    markup = figure.formulas[frame.formula] if frame.formula else ""
    return [_tokens(row, frame.values) for row in _parsed(markup)]


def _chains(row):
    """Each statement of a row, as its sides and the relations between them."""
    sides, relations, depth = [[]], [], 0
    for token in [*row, BREAK]:
        depth += (token in "([") - (token in ")]")
        if depth == 0 and token in (BREAK, ",", ":"):
            yield sides, relations
            sides, relations = [[]], []
        elif token == "=" or token in ORDERS:
            sides.append([])
            relations.append(token)
        elif token != BREAK:
            sides[-1].append(token)


def _is_number(token):
    return bool(re.fullmatch(NUMBER, token))


def _is_arithmetic(side):
    return any(map(_is_number, side)) and all(_is_number(t) or t in SIGNS for t in side)


def _calculated(side, sizes=False):
    """Exact arithmetic on the printed digits. With `sizes`, no term cancels another."""
    words = [f"D('{value_of(t)}')" if _is_number(t) else SIGNS[t] for t in side]
    expression = " ".join(words)
    if sizes:
        expression = re.sub(r"(?<!\*\* \( )- ", "+ ", expression).replace("D('-", "D('")
    return eval(expression, {"D": Decimal})


def _differing(left, right):
    """`2 + 0.9^2 · V` against `2 + 0.81 · V` is a claim about `0.9^2` and `0.81`."""
    if _is_arithmetic(left) and _is_arithmetic(right):
        return left, right
    while left and right and left[-1] == right[-1]:
        left, right = left[:-1], right[:-1]
    while "+" in left and left[: (term := left.index("+") + 1)] == right[:term]:
        left, right = left[term:], right[term:]
    return left, right


def _assert_equal(left, right, least):
    def lone(side):
        return len([token for token in side if token not in "()"]) == 1

    def signed(side):
        return ["−" + side[1]] if len(side) == 2 and side[0] == "−" else side

    working, result = (left, signed(right)) if lone(signed(right)) else (right, signed(left))
    exact, size = _calculated(working), abs(_calculated(working, sizes=True))
    allowed = size * FLOAT_ERROR
    if lone(result):
        text = "".join(result)
        allowed += half_a_digit(text, least) if value_of(text) else 200 * allowed
    said = f"{' '.join(working)} is {exact:.12g}, not {' '.join(result)}"
    assert abs(exact - _calculated(result)) <= allowed, said


def assert_true_as_printed(row, least=3):
    """Check each numeric equation and inequality of a row of tokens, and say how many there were."""
    checked = 0
    for sides, relations in _chains(row):
        for (left, right), relation in zip(pairwise(sides), relations, strict=True):
            if relation == "=":
                left, right = _differing(left, right)
            if not (_is_arithmetic(left) and _is_arithmetic(right)):
                continue
            checked += 1
            if relation == "=":
                _assert_equal(left, right, least)
            else:
                holds = ORDERS[relation](_calculated(left), _calculated(right))
                assert holds, f"{' '.join(left)} {relation} {' '.join(right)} is false"
        # In `0.8 ≤ ρ ≤ 1.2` the outer numbers must be in order too.
        if len(sides) == 3 and relations[0] == relations[1] != "=":
            checked += assert_true_as_printed([*sides[0], relations[0], *sides[2]])
    return checked


def assert_sentence(text, least=3):
    """The same check for plain text, such as "1 + 0.9 × 2 = 2.8"."""
    row = re.findall(rf"{NUMBER}|[^\W\d]+|\S", text.replace("{", "(").replace("}", ")"))
    return assert_true_as_printed(row, least)


def assert_sums(figure, frame):
    """Check the frame's formula, and say how many numeric claims it made."""
    return sum(assert_true_as_printed(row) for row in formula_rows(figure, frame))


def assert_twins(frame, drawn):
    """`drawn` maps slots of the formula to their twins in the picture.

    A twin is a label, which must hold the very same text, or the height of a mark, which must
    round to it.
    """
    for slot, twin in drawn.items():
        text = frame.values[slot].strip("()")
        if isinstance(twin, str):
            assert text in numbers_in(twin), f"{slot} is {text} in the formula, and {twin} drawn"
        else:
            assert_rounds_to(twin, text)


def listing_text(figure):
    lines = re.findall("<div[^>]*>(.*?)</div>", figure.listing)
    return "\n".join(html.unescape(re.sub("<[^>]*>", "", line)) for line in lines)


def _globals_used(code):
    yield from (op.argval for op in dis.get_instructions(code) if op.opname == "LOAD_GLOBAL")
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _globals_used(inner)


@cache
def _run(text):
    code, names = compile(text, "<listing>", "exec"), {"__name__": "listing"}
    exec(code, names)
    missing = set(_globals_used(code)) - set(names) - set(dir(builtins))
    assert not missing, f"the listing uses {missing} without defining or importing it"
    return names


def run_listing(figure):
    """Run the source on screen with nothing in scope, and give the names that it defines."""
    return _run(listing_text(figure))


def marks_of(chart, frame):
    """Each mark that a frame of a chart draws, with its panel."""
    added = frame.show.get("marks", ())
    for i, panel in enumerate(chart.panels):
        for mark in (*panel.marks, *(added[i] if i < len(added) else ())):
            yield panel, mark


def assert_named(chart, frame):
    """A CSV can tell the series apart: only one in each panel may go by the panel's title."""
    nameless = defaultdict(list)
    for panel, mark in marks_of(chart, frame):
        if not mark.name and len(mark.y if mark.x is None else mark.x):
            nameless[panel.title].append(mark.kind)
    for title, kinds in nameless.items():
        assert len(kinds) == 1, f"{title!r} has several marks with no name: {kinds}"


def panels_in(data):
    """Each panel anywhere in a scene's data, so also those of a chart beside another picture."""
    if isinstance(data, Panel):
        yield data
    elif is_dataclass(data):
        for field in fields(data):
            yield from panels_in(getattr(data, field.name))
    elif isinstance(data, dict):
        yield from panels_in(list(data.values()))
    elif isinstance(data, list | tuple):
        for each in data:
            yield from panels_in(each)


def assert_axes_labelled(figure):
    for panel in panels_in(figure.data):
        assert panel.bare or (panel.x.label and panel.y.label), f"{panel.title!r} lacks a label"


def lit_by(figure):
    """For each term, the names in the source and of the marks that light up with it."""
    lit = defaultdict(set)
    for term, name in re.findall(r'data-term="(\w+)"[^>]*>([^<]*)', figure.listing):
        lit[term].add(name)
    if hasattr(figure.data, "panels"):
        for frame in figure.frames:
            for _, mark in marks_of(figure.data, frame):
                lit[mark.term.split(":")[0]] |= {mark.name} - {""}
    return lit


def assert_readable(frame):
    """No text shows what a computer leaves behind: nan, inf, −0, or a hyphen for a minus."""
    for text in (frame.caption, *frame.values.values()):
        stray = re.search(r"\b(nan|inf|None)\b|−0(?![.\d])|(?<![\w}])-\d|\de[-+]", text)
        assert not stray, f"{stray[0]!r} in {text!r}"
