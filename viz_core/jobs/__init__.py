"""Share worker processes between visitors. Nothing here knows what the work is."""
