import pytest

from tests import rows
from tests.samples import parsed
from viz_core.lessons.registry import lessons

TOURS = {path: lesson.tour for path, lesson in lessons().items() if lesson.tour}
ANSWERS = {
    "gradient": [-4 + 2 + 4 + 5, (-0.5 * 6 + 0.5 * 7) / 2, 2 + 0 + 0, 2 + 3.5 - 4],
    "gae": [-1 - 2, 3 + 0.9 * 7 - 4, 2.6 + 0.72 * 2.4],
    "importance": [10_000, 0.7],
    "clip": [1.2, -1.8, -0.8],
    "nstep": [1 + 0.9 * 2 + 0.81 * 4, 0.9**3, 0.9**2],
    "metrics": [0.95**8, 1.33658],
    "train": [1, 0],
}


def guess(page, typed):
    """The card's words, after its "2 of 6"."""
    return page.set(guess=typed).text("tour").split(" ", 3)[3]


@pytest.mark.slow
@pytest.mark.parametrize("path", TOURS)
def test_a_tour_sets_the_controls_and_marks_answers_worked_by_hand(visit, path):
    page, answers = visit(f"/{path}").press("Tour"), iter(ANSWERS.get(path, ()))
    for number, stop in enumerate(TOURS[path], 1):
        # The Train tab has the agent before it, and a phone's headline after it.
        figure = [each for each in page.figures if each["name"] != "headline"][-1]
        named = {frame["name"]: frame for frame in figure["frames"]}
        assert page.complaints == "" and stop.frame in named
        assert f'"{stop.term}"' in str(figure).replace("'", '"') or stop.term in figure["listing"]
        if stop.ask:
            expected = next(answers, None)
            assert expected is not None, f"work out the answer to {stop.text!r}, for ANSWERS"
            assert parsed(named[stop.ask.frame]["values"][stop.ask.slot]) == pytest.approx(
                expected, rel=0.005, abs=1e-4
            )
            assert guess(page, expected).startswith("Right")
        page.press("Next" if number < len(TOURS[path]) else "End tour")
    assert next(answers, None) is None and "tour" not in page.params


def test_a_wrong_prediction_is_explained_by_the_figure_on_screen(visit):
    assert guess(visit("/clip?tour=2&advantage=2"), 1.2).startswith(
        "Not quite: it is 2.4. The clipped term"
    )


@pytest.mark.parametrize(
    ("link", "typed"),
    [
        ("/gae?tour=3", "5,3"),
        ("/gae?tour=2", "−3"),
        ("/importance?tour=2&q_mean=0&q_spread=1", "10,000"),
        ("/importance?tour=2&q_mean=0&q_spread=1", "10 000"),
    ],
)
def test_a_right_answer_is_right_however_it_is_typed(visit, link, typed):
    assert guess(visit(link), typed).startswith("Right")


def test_a_guess_is_never_marked_against_another_figure_or_question(visit):
    page = visit("/gae?tour=3&guess=5.3")
    slider = rows.sliders(page.nodes)["Discount γ"]
    moved = page.open(rows.changed(page.params, slider["data-link"], gamma="0.5"))
    assert "Predict δ₆" in moved.text("tour")
    assert "Predict its TD error" in visit("/gae?tour=3&guess=5.3").press("Back").text("tour")


def test_next_gives_the_answer_before_it_moves_on_and_nonsense_is_not_marked(visit):
    page = visit("/gae?tour=2")
    assert rows.button(page.nodes, "Next")["form"] == "guess"
    assert guess(page, "").startswith("It is −3.")
    assert "Predict its TD error" in guess(page, "lots") and "'lots' is not a number" in str(
        page.nodes
    )


@pytest.mark.parametrize(
    ("link", "change"),
    [
        ("/clip?tour=2", {"epsilon": 0.6}),
        ("/gae?tour=2", {"example": "limit"}),
        ("/gae?tour=2", {"data": "1_1__1"}),
        ("/gae?tour=6&example=sparse&lambda=1", {"gamma": 0}),
        ("/importance?tour=2&q_mean=0&q_spread=1", {"q_mean": 2}),
        ("/nstep?tour=3", {"n": 5}),
    ],
)
def test_a_stop_withdraws_its_words_while_the_settings_could_make_them_false(visit, link, change):
    page = visit(link)
    own = page.text("tour")
    assert "other settings" in page.set(**change, guess="").text("tour")
    assert "other settings" not in own and page.press("Put them back").text("tour") == own


@pytest.mark.parametrize("gamma", [0, 0.37, 1])
def test_the_explanations_hold_wherever_a_stop_lets_gamma_move(visit, gamma):
    for link, expected in [
        ("/gae?tour=2", -1 - 2),
        ("/gae?tour=3", 3 + gamma * 7 - 4),
        ("/nstep?tour=2", 1 + gamma * 2 + gamma**2 * 4),
        ("/nstep?tour=3", gamma**3),
        ("/nstep?tour=4", gamma**2),
    ]:
        assert guess(visit(f"{link}&gamma={gamma}"), expected).startswith("Right")
