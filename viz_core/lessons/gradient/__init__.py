"""The lesson at /gradient, which lesson.py declares."""
