from viz_core.ui.page import show_lesson

show_lesson("gradient")
