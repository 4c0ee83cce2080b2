"""The lesson at /train, which lesson.py declares."""
