import pytest

from tests.training.presets import check_on_another_processor
from viz_core.lessons.train.compare import PRESETS


@pytest.mark.slow
@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_makes_its_point_on_another_processor(preset):
    check_on_another_processor(preset)
