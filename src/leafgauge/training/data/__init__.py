"""From labelled photos to samples at the working scale, and from samples to batches."""
