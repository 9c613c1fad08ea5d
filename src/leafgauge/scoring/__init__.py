"""Comparing predictions with labels."""
