import pytest

from tests.training.presets import check
from viz_core.lessons.train.compare import PRESETS


@pytest.mark.slow
@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_makes_its_point_on_three_sets_of_seeds(preset):
    check(preset)
