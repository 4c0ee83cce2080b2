"""What a figure is made of: frames, charts, formulas, listings and tables."""
