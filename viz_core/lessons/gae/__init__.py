"""The lesson at /gae, which lesson.py declares."""
