"""Finding out which classes a labelled set has, and which mask values stand for them."""
