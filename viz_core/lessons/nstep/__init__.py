"""The lesson at /nstep, which lesson.py declares."""
