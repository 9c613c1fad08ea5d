"""From a model and a photo to a class map."""
