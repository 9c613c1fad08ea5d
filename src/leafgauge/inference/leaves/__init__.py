"""The one route for leaf models: where to look, what is plant, which leaf, and its lesions."""
