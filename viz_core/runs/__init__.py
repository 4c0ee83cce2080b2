"""Runs: their settings, their progress in slices, their files, and the lab that holds them."""
