"""Find what a view puts on screen that a beginner would have to look up."""

import html
import re
from functools import cache
from urllib.parse import parse_qsl

from spellchecker import SpellChecker

from tests import rows
from viz_core.lessons import glossary
from viz_core.lessons.registry import lessons

RARE = 300
"""A word is a term if the spelling checker has met it less often than this."""
KNOWN = """
    anticlockwise centre clicker constraint csv favour integer likelier logarithm mb minimise npz
    overrate overshoot quotient recursion rescale reusing tsv underrate xlsx
"""
"""Rare words that someone who knows Python and what a gradient is can read."""
SHOWN = {
    "brief",
    "caption",
    "title",
    "label",
    "name",
    "text",
    "ticks",
    "labels",
    "texts",
    "actions",
}
"""The keys under which a figure has words that are drawn."""


def drawn_words(data, shown=False):
    if isinstance(data, str) and shown:
        yield data
    elif isinstance(data, dict):
        for key, value in data.items():
            if data.get("labelled", True) or key != "name":
                yield from drawn_words(value, key in SHOWN)
    elif isinstance(data, list):
        for value in data:
            yield from drawn_words(value, shown)


def on_screen(nodes, figures):
    """The text of the controls and, for each frame, of the picture, the caption and the formula."""
    texts = {child for node in rows.walk(nodes) for child in node[2:] if isinstance(child, str)}
    texts -= {node[2] for node in rows.walk(nodes) if node[1].get("class") == "icon"}
    for figure in (each for each in figures if each["size"] != "thumbnail"):
        texts.update(drawn_words(figure["data"]))
        texts.update(title for _, title in figure["chapters"])
        for frame in figure["frames"]:
            texts.update([frame["caption"], *drawn_words(frame["show"])])
        for markup in figure["formulas"].values():
            markup = re.sub(r"<msub><mi>c</mi><mn>(\d)</mn>", r"<mi>c\1</mi>", markup)
            texts.update(map(html.unescape, re.findall("<m(?:i|o|text)[^>]*>([^<]+)", markup)))
    return texts


@cache
def english():
    return SpellChecker().word_frequency


def needs_a_definition(word):
    known = KNOWN.split()
    if word.lower() in known:
        return False
    if word.isupper() or not word.isascii():
        return True
    stems = [
        word.lower(),
        *(re.sub(f"{end}$", "", word.lower()) for end in ("s", "e?d", "d", "ing")),
    ]
    return len(word) > 1 and not any(stem in known or english()[stem] >= RARE for stem in stems)


def undefined(texts, link):
    """Each symbol, abbreviation and rare word for which pointing at it would show nothing."""
    lesson, _, query = link.lstrip("/").partition("?")
    view = lessons()[lesson].view_in(dict(parse_qsl(query))) if lesson else ""
    found = set()
    for text in texts:
        for spelling in re.findall(glossary.pattern(), text):
            if len(spelling) == 1 and not glossary.look_up(spelling, lesson, view):
                found.add(spelling)
        rest = re.sub(
            glossary.pattern(),
            lambda match: " " if glossary.look_up(match[0], lesson, view) else match[0],
            text,
        )
        words = re.findall("[A-Za-z]{2,}|[Ͱ-Ͽ∇∑]", re.sub(r"n't|'\w+|\w+_\w+", "", rest))
        found.update(filter(needs_a_definition, words))
    return found
