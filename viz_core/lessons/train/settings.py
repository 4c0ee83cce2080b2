"""The settings of the training page's views, apart from those of a run itself."""

from viz_core.lessons.train import compare
from viz_core.runs.settings import TrainSettings
from viz_core.settings import Settings, choice, control_of, line, number, slider

MOST_SEEDS = 20
_PRESETS = {name: title for name, (title, _) in compare.PRESETS.items()}
_SWEEPABLE = {
    name: control_of(info).label
    for name, info in TrainSettings.fields().items()
    if name not in ("env", "seed", "steps", "until_solved")
}


class CompareSettings(Settings):
    compare: str = choice(
        "clipping",
        "Compare",
        _PRESETS | {"sweep": "A sweep of your own", "runs": "Your runs so far"},
    )
    seeds: int = slider(5, "Seeds", 1, MOST_SEEDS)
    vary: str = choice("epsilon", "Vary", _SWEEPABLE)
    values: str = line(
        "",
        "Values",
        "Separated by commas, such as 0.1, 0.2, 0.4. Empty runs the settings as they are.",
    )


class Pace(Settings):
    pace: str = choice(
        "watch",
        "Pace",
        {"narrate": "Slow, to narrate", "watch": "Easy to watch", "full": "Full speed"},
    )

    @property
    def interval(self) -> float:
        """Seconds from one update to the next."""
        return {"narrate": 2.5, "watch": 0.35, "full": 0.0}[self.pace]


class RaceSettings(Settings):
    start: int = number(0, "Seed of the race", 0, 2**32 - 1, help="It sets the start and the dice.")
