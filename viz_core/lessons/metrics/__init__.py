"""The lesson at /metrics, which lesson.py declares."""
