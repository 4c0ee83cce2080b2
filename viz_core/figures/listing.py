"""The real source of a lesson's functions, as markup for the player."""

import html
from collections.abc import Mapping

from pygments.lexers import PythonLexer
from pygments.token import Comment, Keyword, Name

from viz_core.figures.formula import coloured
from viz_core.figures.source import Shown, script


class Listing:
    """Functions' own source as a script that runs, with each quantity's names in its colour."""

    def __init__(self, *shown: Shown, terms: Mapping[str, str]) -> None:
        preamble, self._code = script(shown)
        preamble += [""] if preamble else []
        self._offset = len(preamble)
        self._found: dict[str, int] = {}
        names = {name: term for term, listed in terms.items() for name in listed.split()}
        lines = [_highlighted(line, {}) for line in preamble]
        lines += [_highlighted(line, names) for line in self._code]
        self.html = "".join(f"<div>{line}</div>" for line in lines)

    def line(self, fragment: str) -> int:
        """The one line that holds `fragment`. If the source moves on, the lesson fails loudly."""
        if fragment not in self._found:
            lines = enumerate(self._code, self._offset)
            (self._found[fragment],) = (number for number, line in lines if fragment in line)
        return self._found[fragment]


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
    return "".join(parts)
