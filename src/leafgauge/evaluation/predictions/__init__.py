"""The predictions that are scored: a model's, or those that another tool saved."""
