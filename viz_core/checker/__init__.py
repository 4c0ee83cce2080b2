"""Read users' rollouts, and check their numbers against ours."""
