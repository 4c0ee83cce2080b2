"""`assert_gae`, which begins at assertion.py."""
