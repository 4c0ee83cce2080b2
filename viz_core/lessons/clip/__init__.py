"""The lesson at /clip, which lesson.py declares."""
