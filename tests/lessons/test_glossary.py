import re
from collections import Counter

import pytest

from viz_core.lessons import glossary
from viz_core.lessons.registry import lessons


def names_in(text, lesson="gae", view=""):
    found = (glossary.look_up(each, lesson, view) for each in re.findall(glossary.pattern(), text))
    return [term.name for term in found if term]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Rewards to go", ["Reward to go"]),
        ("the old policy's ratios", ["Old policy", "Ratio"]),
        (
            "A_{t} = δ + γλ",
            ["Advantage", "Time step", "Temporal-difference error", "Discount", "Trace"],
        ),
        ("π(a | s)", ["Policy", "Action", "State"]),
        ("A good one, of a KL", ["Kullback–Leibler divergence"]),
        ("It's 10k in 0.3 s, a statement of transactions", []),
    ],
)
def test_terms_are_found_whole_and_ordinary_words_are_left(text, names):
    assert names_in(text) == names


def test_a_symbol_means_what_its_view_means_by_it():
    assert names_in("β ε", "clip", "penalty") == ["KL penalty", "Clip band"]
    assert names_in("β ε", "nstep", "tree") == ["Correction", "Least error"]
    assert names_in("α", "nstep", "walk") == ["Learning rate"]
    assert names_in("q", "gae", "recursion") == []


def test_no_spelling_has_two_meanings_in_one_place():
    claims = Counter(
        (place, spelling)
        for term in glossary.terms()
        for place in term.only or [""]
        for spelling in set(term.spellings())
    )
    assert [claim for claim, count in claims.items() if count > 1] == []


def test_a_term_is_kept_only_to_places_that_exist():
    views = {f"{path}/{view}" for path, lesson in lessons().items() for view in lesson.views}
    assert {place for term in glossary.terms() for place in term.only} <= {*lessons(), *views}
