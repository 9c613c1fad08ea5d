"""From observations to plots' means, progress curves and a ranking."""
