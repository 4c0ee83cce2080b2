"""What the checker's page says under a verdict's headline: formulas, findings and remarks."""

import re
from collections.abc import Sequence

from viz_core.checker.contrast import Contrast
from viz_core.checker.report import Finding, Report
from viz_core.ui.markup import Node, tag

SYMBOLS = {
    "r": ("reward", "reward"),
    "V": ("value", "value"),
    "V'": ("value", "value of the state reached"),
    "A": ("advantage", "advantage"),
    "return": ("return", "the critic's target"),
}
"""Each one's colour and meaning."""
TERM = re.compile(r"(\b(?:V'|return|[rVA])\[[^\]]*\])")


def explanation(report: Report) -> list[Node]:
    """A mismatch has no finding, so its remarks are all that explains it."""
    nodes = [_formulas(report.contrasts)] if report.contrasts else []
    nodes += map(_finding, report.findings)
    if report.verdict == "mismatch":
        nodes += (tag("p", remark, class_="finding") for remark in report.remarks())
    return nodes


def small_print(report: Report | None, understood: Sequence[str]) -> Node:
    remarks = report.remarks() if report and report.verdict != "mismatch" else []
    lines = [*remarks, f"How it was read: {' '.join(understood)}"]
    return tag("ul", *(tag("li", line) for line in lines), class_="remarks")


def _finding(finding: Finding) -> Node:
    fix = tag("span", tag("b", "Fix: "), f"{finding.fix} ", tag("code", finding.id))
    return tag("p", str(finding), " ", fix, class_="finding")


def _formulas(contrasts: Sequence[Contrast]) -> Node:
    terms = TERM.findall(" ".join(map(str, contrasts)))
    used = {_symbol(term) for term in terms}
    key = [
        tag("span", tag("var", _typeset(symbol), class_=colour), f" {meaning}")
        for symbol, (colour, meaning) in SYMBOLS.items()
        if symbol in used
    ]
    if any(contrast.differs for contrast in contrasts):
        key.append(tag("span", tag("mark", "boxed"), " terms differ"))
    return tag("div", *map(_contrast, contrasts), tag("p", *key), class_="formulas")


def _contrast(contrast: Contrast) -> Node:
    """A row for each formula and a column for each term. A phone turns that on its side."""

    def row(whose: str, texts: list[str]) -> Node:
        cells = (
            tag("td", tag("mark", *_coloured(text or "nothing"), class_=None if text else "absent"))
            if cell.differs
            else tag("td", *_coloured(text))
            for text, cell in zip(texts, contrast.cells, strict=True)
        )
        result = tag("td", *_coloured(f"{contrast.result} ="))
        return tag("tr", tag("th", whose, scope="row"), result, *cells, class_=whose)

    yours = row("yours", [cell.yours for cell in contrast.cells])
    right = row("right", [cell.right for cell in contrast.cells])
    table = tag("table", tag("tbody", yours, right), aria_label=contrast.kind)
    return tag("div", tag("b", contrast.kind), table)


def _coloured(text: str) -> list[Node | str]:
    return [
        tag("var", _typeset(part), class_=SYMBOLS[_symbol(part)][0]) if i % 2 else part
        for i, part in enumerate(TERM.split(text))
    ]


def _symbol(term: str) -> str:
    return term.partition("[")[0]


def _typeset(term: str) -> str:
    return term.replace("'", "′").replace("-", "−")
