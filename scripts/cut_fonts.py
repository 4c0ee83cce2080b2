"""Cut Streamlit's three largest fonts down to what the app shows.

    python scripts/cut_fonts.py

Run it after using a new icon, or a new kind of letter in a heading or a formula.
"""

import re
import string
from collections.abc import Iterable
from pathlib import Path

from fontTools import subset
from fontTools.ttLib import TTFont
from fontTools.varLib import instancer

from viz_core.ui.assets import LARGE_FONTS, STREAMLITS, WEB

LETTERS = (
    "20-7E A0-BF D7 E9 F7 2010-2033 "  # ASCII, signs and punctuation
    "2B0-2E3 300-307 1D43-1D6A 2070-208E "  # accents, superscripts and subscripts
    "391-3A9 3B1-3C9 2113 2190-22FF"  # Greek, arrows and maths
)
WEIGHTS = (400, 700)
NAME_IDS = (1, 3, 4, 6, 16, 25)


def cut(
    font: TTFont, letters: Iterable[int], glyphs: Iterable[str] = (), **options: object
) -> None:
    # The names hold the copyright and the licence.
    cutter = subset.Subsetter(subset.Options(name_IDs=["*"], **options))
    cutter.populate(unicodes=letters, glyphs=glyphs)
    cutter.subset(font)


def serif(font: TTFont) -> TTFont:
    cut(font, subset.parse_unicodes(LETTERS), layout_features=["kern", "liga", "mark", "tnum"])
    font = instancer.instantiateVariableFont(font, {"wght": WEIGHTS})
    for record in font["name"].names:  # the licence reserves the name for the whole font
        if record.nameID in NAME_IDS or record.nameID > 255:
            record.string = str(record).replace("Source", "Lens")
    return font


def glyphs_of_icons(font: TTFont) -> dict[str, str]:
    """An icon is a ligature of the letters of its name."""
    letters = {glyph: chr(code).lower() for code, glyph in font.getBestCmap().items() if code < 128}
    return {
        "".join(letters[glyph] for glyph in (first, *ligature.Component)): ligature.LigGlyph
        for lookup in font["GSUB"].table.LookupList.Lookup
        for table in lookup.SubTable
        for first, ligatures in getattr(table, "ExtSubTable", table).ligatures.items()
        for ligature in ligatures
    }


def found(pattern: str, paths: Iterable[Path]) -> set[str]:
    return {word for path in paths for word in re.findall(pattern, path.read_text("utf-8"))}


def icons(font: TTFont) -> TTFont:
    """Those that Streamlit's own script names, and any whose name our interface has in quotes."""
    names = found(r":material/(\w+):", STREAMLITS.values())
    names |= found(r'"(?::material/)?(\w+):?(?=")', WEB.parent.rglob("*.py"))
    glyphs = [glyph for name, glyph in glyphs_of_icons(font).items() if name in names]
    spelling = string.ascii_lowercase + string.digits + "_ "
    cut(font, map(ord, spelling), glyphs, layout_closure=False)
    return font


def main() -> None:
    for name, original in LARGE_FONTS.items():
        smaller = icons if "icons" in name else serif
        smaller(TTFont(original, recalcTimestamp=False)).save(WEB / name)
        print(f"{name}: {(WEB / name).stat().st_size / 1000:.0f} kB")


if __name__ == "__main__":
    main()
