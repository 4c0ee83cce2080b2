import pytest

from viz_core.checker.diagnose.describing import label


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("truncated", "time-limit step"),
        ("truncated, last", "time-limit last step"),
        (
            "terminated, where the first is truncated",
            "terminated step where the first is at a time limit",
        ),
    ],
)
def test_a_time_limit_is_called_so_in_the_words_for_a_step(kind, words):
    assert label(kind) == words
