"""Which photos no bundled model is trained on, in the sets that have no `val`."""

import zlib

TRAINED_SCANS = ("soybean", "rice", "septoria", "drops", "barley")


def is_held_out(photo):
    """A sixth of the unlabelled photos are never trained on, so that they can check the diagnosis."""
    return zlib.crc32(photo.name.encode()) % 6 == 0


def split_scans(folder):
    """The photos of `DATA/scans/<set>` to train on, and those held out."""
    photos = sorted((folder / "images").iterdir())
    held_out = photos[1::3] if folder.name in TRAINED_SCANS else photos
    return [photo for photo in photos if photo not in held_out], held_out
