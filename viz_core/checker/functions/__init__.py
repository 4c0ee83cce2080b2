"""Call users' own functions on probes, and check what they hand back."""
