"""The training lab."""

from viz_core.figures.figure import Figure
from viz_core.lessons.declaration import ROAD_TO_PPO, Card, Lesson, Notes, Tab
from viz_core.lessons.train import guide, ladder
from viz_core.lessons.train.tour import TOUR
from viz_core.runs.settings import TrainSettings
from viz_core.tasks import TASKS


def picture() -> Figure:
    data = {"pose": [0.3, 0, 0.12, 0]}
    return Figure(
        "thumbnail", "A pole on a cart", "world", data, world="cartpole", size="thumbnail"
    )


LESSON = Lesson(
    path="train",
    place=4,
    label="Train",
    title="Training lab",
    card=Card(
        ROAD_TO_PPO,
        "Train",
        "Put the parts together, and watch PPO teach a real agent in seconds.",
        picture,
    ),
    views={
        "live": Tab(
            title="Train",
            question="What does an agent learn as it acts, estimates advantages and improves?",
            notes=Notes("Reading the maps and the curves", guide.NOTES),
            examples=[{"env": env} for env in list(TASKS)[1:]],
        ),
        "inside": Tab(
            title="Look inside", question="What happens within one update of a real run?"
        ),
        "compare": Tab(
            title="Compare",
            question="Which parts of the algorithm matter, once luck is averaged out?",
            first_look={"compare": "ladder"},
            notes=Notes("Reading a comparison", ladder.NOTES),
        ),
        "race": Tab(
            title="Ghost race", question="How much better does the car drive after more updates?"
        ),
        "drive": Tab(title="Drive", question="Can you beat the agent, with the same four actions?"),
    },
    conclusion="That is the end of the course: you have followed PPO from one episode to a "
    "trained agent. The other pages are extras. The first is about methods that store their "
    "steps and replay them.",
    tour=TOUR,
    kept_on_tour=("run", "pace", *TrainSettings.fields()),
)
