from viz_core.ui import checker
from viz_core.ui.page import show_lesson

show_lesson("check", check=checker.view)
