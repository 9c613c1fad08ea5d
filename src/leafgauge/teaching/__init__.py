"""Teaching a model from a few strokes, masks or swatches, without PyTorch."""
