"""The trial page: a ranking, the agreement with a rater, and area diagrams."""
