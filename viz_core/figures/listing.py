"""The real source of a lesson's functions, as markup for the player."""

import html
from collections.abc import Mapping

from pygments.lexers import PythonLexer
from pygments.token import Comment, Keyword, Name

from viz_core.figures.formula import coloured
from viz_core.figures.source import Shown, Statement, script, statements


class Listing:
    """Functions' own source as a script that runs, with each quantity's names in its colour.

    The markup has a `section` for each statement, and in it a `div` for each line.
    """

    def __init__(self, *shown: Shown, terms: Mapping[str, str]) -> None:
        preamble, self._code = script(shown)
        if preamble:
            preamble.append("")
        self._offset = len(preamble)
        self._found: dict[str, int] = {}
        names = {name: term for term, listed in terms.items() for name in listed.split()}
        lines = [_highlighted(line, {}) for line in preamble]
        lines += [_highlighted(line, names) for line in self._code]
        self.html = "".join(_section(each, lines) for each in statements(preamble + self._code))

    def line(self, fragment: str) -> int:
        """The number of the one line that holds `fragment`. The player lights its whole statement.

        It is an error if no line holds it, or several do.
        """
        if fragment not in self._found:
            lines = enumerate(self._code, self._offset)
            numbers = [number for number, line in lines if fragment in line]
            if len(numbers) != 1:
                raise LookupError(f"{len(numbers)} lines of the listing hold {fragment!r}, not 1")
            self._found[fragment] = numbers[0]
        return self._found[fragment]


def _section(statement: Statement, lines: list[str]) -> str:
    opening = "<section data-introduces>" if statement.introduces else "<section>"
    return opening + "".join(lines[number] for number in statement.lines) + "</section>"


def _highlighted(line: str, names: Mapping[str, str]) -> str:
    parts = []
    for start, kind, text in PythonLexer().get_tokens_unprocessed(line):
        safe = html.escape(text)
        if kind in Name and text in names:
            safe = f"<span {coloured(names[text])}>{safe}</span>"
        elif kind in Comment:
            safe = f"<i>{safe}</i>"
        elif kind in Keyword:
            safe = f"<b>{safe}</b>"
        elif text == "(" and not line.startswith("()", start):
            safe += "<wbr>"  # a long line may break here, and so need not break inside a name
        parts.append(safe)
    indent = len(line) - len(line.lstrip())
    return f'<div style="--indent:{indent}ch">{"".join(parts)}</div>'
