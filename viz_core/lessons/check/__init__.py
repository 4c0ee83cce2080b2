"""The lesson at /check, which lesson.py declares."""
