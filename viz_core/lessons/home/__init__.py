"""The living picture of the PPO loop, with which the home page opens."""
