"""Which photos no bundled model is trained on, in the sets that have no `val`."""

import zlib

TRAINED_SCANS = ("soybean", "rice", "septoria", "drops", "barley")


def is_held_out(photo):
    """Whether a photo is in the sixth of the unlabelled ones that is kept for checking the diagnosis."""
    return zlib.crc32(photo.name.encode()) % 6 == 0


def split_scans(folder):
    """Return the photos of `DATA/scans/<set>` to train on, and those held out."""
    photos = sorted((folder / "images").iterdir())
    held_out = photos[1::3] if folder.name in TRAINED_SCANS else photos
    return [photo for photo in photos if photo not in held_out], held_out
