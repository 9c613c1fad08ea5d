"""From a model folder and a photo to a class map."""
