"""The cut fonts have all that the app shows in them. If not, run scripts/cut_fonts.py."""

import ast
import html

from fontTools.ttLib import TTFont

from scripts.cut_fonts import found, glyphs_of_icons
from viz_core.lessons.registry import lessons
from viz_core.ui.assets import LARGE_FONTS, STREAMLITS, WEB

ICON_ARGUMENT = {"icon": 0, "alert": 0, "menu": 1, "button": 2}


def icons_in(source):
    for call in ast.walk(ast.parse(source)):
        if isinstance(call, ast.Call) and (name := getattr(call.func, "id", "")) in ICON_ARGUMENT:
            given = call.args[ICON_ARGUMENT[name] :][:1]
            given += [each.value for each in call.keywords if each.arg == "symbol"]
            for argument in given:
                yield from (n.value for n in ast.walk(argument) if isinstance(n, ast.Constant))


def test_every_icon_is_in_the_cut_font():
    ours = list(WEB.parent.rglob("*.py"))
    used = {name for path in ours for name in icons_in(path.read_text("utf-8"))}
    used |= found(r":material/(\w+):", [*ours, *STREAMLITS.values()])
    whole = glyphs_of_icons(TTFont(LARGE_FONTS["fonts/icons.woff2"]))
    cut = glyphs_of_icons(TTFont(WEB / "fonts/icons.woff2"))
    assert {"upload", "keyboard_arrow_right"} <= used
    assert used & whole.keys() <= cut.keys()


def test_the_cut_serif_has_every_letter_of_the_source_and_of_the_formulas():
    text = "".join(path.read_text("utf-8") for path in WEB.parent.parent.rglob("*.py"))
    for path in ("gae", "clip", "nstep", "importance"):
        view = next(iter(lessons()[path].views.values()))
        text += html.unescape(view.figure(view.settings()).json.decode())
    for name in ("fonts/serif.woff2", "fonts/serif-italic.woff2"):
        whole, cut = (TTFont(path).getBestCmap() for path in (LARGE_FONTS[name], WEB / name))
        assert [letter for letter in set(text) if ord(letter) in whole.keys() - cut.keys()] == []
