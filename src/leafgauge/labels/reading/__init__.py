"""Finding a set's splits, photos and label files, and pairing them."""
