"""Applying a taught model's lessons to its network's prediction."""
