"""`assert_ppo_loss`, which begins at assertion.py."""
