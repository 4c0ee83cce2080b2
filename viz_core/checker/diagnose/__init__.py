"""Explain a rollout's advantages or n-step tuples. Nothing here reads a file."""
