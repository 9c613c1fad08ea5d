"""Finding and decoding photos."""
