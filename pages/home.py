from viz_core.ui.home import show_home

show_home()
