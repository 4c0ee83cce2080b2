"""The learner. Start with ppo.py, which is the whole algorithm."""
