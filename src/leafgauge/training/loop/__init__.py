"""The training loop that every method shares: its steps, budget, validation and checkpoints."""
