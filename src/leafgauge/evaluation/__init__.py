"""Scoring a model, or another tool's output, on labelled photos."""
