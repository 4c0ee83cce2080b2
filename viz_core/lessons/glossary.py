"""The terms and symbols of terms.toml, and how to find them in what a view shows."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import orjson

ENDINGS = """
| | Terminated: the task ended | A time limit cut it short |
|---|---|---|
| Gymnasium | `terminated` | `truncated` |
| GAE texts | `done` and `traj_flag` | `traj_flag` only |
| Rainbow texts | `terminal` and `done` | `done` only |
| The bootstrap | 0 | The value of the true final state |
| The sum | stops | stops |

Where both flags are set, terminated wins.
"""


@dataclass(frozen=True)
class Term:
    topic: str
    name: str
    means: str
    also: Sequence[str] = ()
    symbols: Sequence[str] = ()
    only: Sequence[str] = ()

    @property
    def title(self) -> str:
        """With its symbols, less those that only respell one for a formula."""
        shown = [each for each in self.symbols if each not in ("ϵ", "c1", "c2", "πold", "Σ")]
        return f"{self.name} ({', '.join(shown)})" if shown else self.name

    def spellings(self) -> Iterator[str]:
        for word in (self.name, *self.also):
            for form in (word, f"{word}s"):
                yield from (form, form[0].lower() + form[1:], form[0].upper() + form[1:])
        yield from self.symbols


@cache
def terms() -> list[Term]:
    topics = tomllib.loads(Path(__file__).with_name("terms.toml").read_text("utf-8"))
    return [
        Term(topic, name, **entry)
        for topic, entries in topics.items()
        for name, entry in entries.items()
    ]


@cache
def _spellings() -> dict[str, dict[str, int]]:
    """For each place, "" being everywhere: each spelling, and the number of its term."""
    places: dict[str, dict[str, int]] = {}
    for number, term in enumerate(terms()):
        for place in term.only or [""]:
            places.setdefault(place, {}).update(dict.fromkeys(term.spellings(), number))
    return places


@cache
def pattern() -> str:
    """Finds any spelling, the longest first. Python and JavaScript read it alike."""
    spellings = {spelling for place in _spellings().values() for spelling in place}
    ordered = sorted(spellings, key=lambda spelling: (-len(spelling), spelling))
    latin = "|".join(re.escape(each) for each in ordered if each[0].isascii() and each[1:])
    greek = "|".join(each for each in ordered if not each[0].isascii())
    # A lone letter is a symbol, but for the article, the seconds of "2 s" and the end of "it's".
    letter = r"(?![aA] [A-Za-z\d])(?!(?<=\d )s)(?<![\d'’])[A-Za-z]"
    return rf"(?<![A-Za-z])(?:{latin}|{letter})(?![A-Za-z])|{greek}"


def look_up(spelling: str, lesson: str, view: str) -> Term | None:
    for place in (f"{lesson}/{view}", lesson, ""):
        if spelling in _spellings().get(place, {}):
            return terms()[_spellings()[place][spelling]]
    return None


@cache
def for_browsers() -> bytes:
    """What web/definitions.js needs to show a definition wherever its term stands."""
    definitions = [(term.title, term.means) for term in terms()]
    return orjson.dumps({"terms": definitions, "places": _spellings(), "pattern": pattern()})
