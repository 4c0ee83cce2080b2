"""Closed tracks: a smooth centre line through a few points, and a map of where the road is."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from viz_core.algorithms.inputs import Array, Floats
from viz_core.errors import Refusal

WIDTH = 1000
HEIGHT = 620
HALF_ROAD = 40
# fmt: off
CORNERS = {
    "bean": [
        (500, 545), (760, 535), (915, 380), (860, 140), (670, 100),
        (500, 235), (330, 100), (140, 140), (85, 380), (240, 535),
    ],
    "oval": [
        (500, 520), (790, 490), (915, 310), (790, 130), (500, 100), (210, 130), (85, 310), (210, 490),
    ],
    "snake": [
        (430, 555), (650, 550), (860, 530), (925, 340), (885, 115), (735, 95), (690, 270), (560, 370),
        (450, 250), (385, 90), (190, 85), (135, 215), (175, 345), (130, 470), (245, 555),
    ],
}
# fmt: on


@dataclass(frozen=True)
class Track:
    centre: Floats
    """Evenly spaced points, in the direction of travel, from the start line."""
    progress: Floats
    """At `[x, y]`, the share of a lap that the nearest centre point marks; NaN off the road."""

    def at(self, x: Array, y: Array) -> Floats:
        """The map's rim is all off the road, so clipping the index keeps the answer right."""
        return self.progress.take(x.astype(int) * HEIGHT + y.astype(int), mode="clip")


def _centre_line(corners: list[tuple[int, int]]) -> Floats:
    """Trigonometric interpolation closes the loop smoothly; then a point every 4 units."""
    points = np.array(corners) @ [1, 1j]
    angles = np.linspace(0, 2 * np.pi, 2000)
    waves = np.exp(1j * np.outer(angles, np.fft.fftfreq(len(points), 1 / len(points))))
    curve = waves @ np.fft.fft(points) / len(points)
    along = np.append(0, np.abs(np.diff(curve)).cumsum())
    even = np.interp(np.linspace(0, along[-1], int(along[-1] / 4), endpoint=False), along, curve)
    return np.column_stack([even.real, even.imag])


@cache
def track(name: str) -> Track:
    if name not in CORNERS:
        raise Refusal(f"track must be one of {', '.join(CORNERS)}, not {name!r}")
    centre = _centre_line(CORNERS[name])
    progress = np.full((WIDTH, HEIGHT), np.nan, np.float32)
    nearest = np.full((WIDTH, HEIGHT), HALF_ROAD, np.float32)
    offsets = np.arange(-HALF_ROAD, HALF_ROAD + 1)
    distance = np.hypot(offsets[:, None], offsets)
    for index, (x, y) in enumerate(centre.astype(int)):
        patch = np.s_[x - HALF_ROAD : x + HALF_ROAD + 1, y - HALF_ROAD : y + HALF_ROAD + 1]
        closer = distance < nearest[patch]
        nearest[patch][closer] = distance[closer]
        progress[patch][closer] = index / len(centre)
    return Track(centre, progress)
