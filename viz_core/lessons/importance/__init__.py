"""The lesson at /importance, which lesson.py declares."""
