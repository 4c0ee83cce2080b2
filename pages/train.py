from viz_core.ui.page import show_lesson
from viz_core.ui.training import compare, live, past

show_lesson(
    "train",
    live=live.view,
    inside=past.look_inside,
    compare=compare.view,
    race=past.ghosts,
    drive=past.drive,
)
