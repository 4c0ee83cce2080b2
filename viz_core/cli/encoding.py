"""Spell out what the output's encoding lacks. A pipe on Windows has neither γ nor a minus sign."""

import codecs
import io
import sys
import unicodedata
from typing import Any

from typer.core import TyperGroup

SIGNS = {"−": "-", "×": "x", "·": "*", "±": "+/-", "≤": "<=", "≥": ">=", "≈": "~", "≠": "!="}
SIGNS |= {"→": "->", "′": "'", "∞": "inf", "“": '"', "”": '"', "’": "'", "–": "-"}


def spelled(character: str) -> str:
    if character in SIGNS:
        return SIGNS[character]
    name = unicodedata.name(character, "")
    if name.startswith("GREEK SMALL LETTER "):
        return name.split()[3].lower().replace("lamda", "lambda")
    plain = unicodedata.normalize("NFKC", character)  # turns ₁ into 1
    return plain.encode("ascii", "backslashreplace").decode()


def _spell_out(error: Any) -> tuple[str, int]:
    return "".join(map(spelled, error.object[error.start : error.end])), error.end


class AnyEncoding(TyperGroup):
    """The streams are set up before the arguments are read, since `--help` prints at once."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        codecs.register_error("spell-out", _spell_out)
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="spell-out")
        return super().main(*arguments, **options)
