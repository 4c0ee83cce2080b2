import numpy as np

from viz_core.lessons.film import film_of
from viz_core.tasks import TASKS


def test_an_action_is_named_or_else_measured():
    poses = np.zeros((2, 3))
    assert film_of(TASKS["CartPole-v1"], poses, np.array([1, 0])).actions == ["right", "left"]
    torques = np.array([[-1.26], [0.5]], np.float32)
    assert film_of(TASKS["Pendulum-v1"], poses, torques).actions == ["−1.3", "0.5"]
