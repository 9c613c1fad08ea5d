"""Finding a photo's scale in millimetres, from a reference object or the marker sheet."""
