"""A model as files: finding it, its config and lessons, and running its graphs safely."""
