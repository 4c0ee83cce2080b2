import pytest
from numpy.testing import assert_allclose

from tests.lessons import printed
from viz_core import nstep_returns
from viz_core.lessons.nstep import merging as nstep


@pytest.mark.parametrize("example", nstep.EXAMPLES)
@pytest.mark.parametrize("n", [1, 3, 10])
def test_the_animation_builds_the_true_tuples(example, n):
    settings = nstep.NStepSettings(example=example, n=n)
    rows, figure = nstep.source(settings).rows, nstep.merging(settings)
    columns = ([row[name] for row in rows] for name in ("reward", "terminated", "truncated"))
    expected = nstep_returns(*columns, n=n, gamma=0.9)
    assert_allclose(figure.data["table"]["R"], expected.returns)
    assert_allclose(figure.data["table"]["bootstrap ×"], expected.discounts)
    for frame in figure.frames:
        t = frame.show["oldest"]
        assert frame.show["newest"] - t < n
        if frame.show["phase"] == "add":
            assert printed.assert_sums(figure, frame) == 1
        if frame.show["phase"] == "seal":
            assert ("no bootstrap" in frame.caption) == (expected.discounts[t] == 0)
            assert ("closed after" in frame.caption) == (
                expected.steps[t] < n and expected.discounts[t] > 0
            )


def test_a_single_step_is_flushed():
    assert nstep.merging(nstep.NStepSettings(data="5")).data["table"]["R"] == [5]


def test_rewards_that_cancel_give_0():
    figure = nstep.merging(nstep.NStepSettings(data="0.1~0.2~-0.3", gamma=1))
    assert figure.data["cards"][0]["total"] == "0"


def test_an_error_names_a_step_by_its_number_on_screen():
    with pytest.raises(ValueError, match="reward at step 41 is 'x'"):
        nstep.merging(nstep.NStepSettings(data="1~x", first=40))
