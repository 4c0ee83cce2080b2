import re

import orjson
import pytest

from tests import terms
from viz_core.lessons.course import course, next_lesson
from viz_core.lessons.declaration import View
from viz_core.lessons.registry import lessons

SPELLED_OUT = {
    "TD": "temporal-difference",
    "GAE": "generalised advantage estimation",
    "PPO": "proximal policy optimisation",
    "KL": "kullback–leibler",
}


def test_each_view_asks_a_question_and_each_lesson_leads_to_the_next():
    assert all("?" in place.view.question for place in course())
    *earlier, last = lessons().values()
    assert all(lesson.conclusion for lesson in earlier) and next_lesson(last) is None
    assert [next_lesson(lesson).lesson.path for lesson in earlier] == list(lessons())[1:]


def test_the_course_opens_each_view_with_settings_that_it_has():
    for view in (place.view for place in course() if isinstance(place.view, View)):
        assert view.first_look.keys() <= view.settings.fields().keys()
        assert view.settings.from_link(view.first_look)[1] == {}


@pytest.mark.slow
def test_an_abbreviation_is_spelled_out_in_the_first_view_that_uses_it():
    unmet = dict(SPELLED_OUT)
    for view in (place.view for place in course() if unmet):
        figure = orjson.loads(view.figure(view.settings.checked(view.first_look)).json)
        text = " ".join([view.question, *terms.on_screen([], [figure])])
        for short in set(re.findall(r"\b[A-Z]{2,3}\b", text)):
            assert short not in unmet or unmet.pop(short) in text.lower(), view.title
    assert not unmet
