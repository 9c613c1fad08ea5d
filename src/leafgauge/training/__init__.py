"""Training and pre-training, for every method."""

import os

# torch reads this when it loads. By default its threads spin so long while waiting for each other that one
# other busy program slows training many times over.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")
