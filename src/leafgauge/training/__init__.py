"""Training and pre-training, for every method."""

import os

# Read when torch loads. Its threads otherwise spin so long for each other that one other busy program
# slows training many times over.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")
