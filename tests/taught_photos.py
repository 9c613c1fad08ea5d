"""Painted leaves whose symptoms the colour model gets wrong, and strokes that say what they are."""

import cv2
import numpy as np
from colour_graph import BROWN, GREEN
from labelled_sets import save

PAPER, YELLOW, ORANGE, BLUE = (200, 200, 200), (170, 190, 40), (235, 120, 20), (60, 90, 160)
UNMARKED = 255
LEAF_PX = 160 * 200
# The colour model calls the brown and the orange lesion, and the yellow healthy.
BROWN_BOX, YELLOW_BOX = np.s_[60:100, 40:80], np.s_[60:90, 120:180]
PUSTULES = [(60, 150), (90, 150), (140, 160), (151, 160), (190, 140), (190, 151)]  # two pairs touch


def leaf_photo(seed=0, light=1.0):
    photo = np.full((256, 256, 3), PAPER, np.uint8)
    photo[40:200, 20:220], photo[BROWN_BOX], photo[YELLOW_BOX] = GREEN, BROWN, YELLOW
    for centre in PUSTULES:
        cv2.circle(photo, centre, 6, ORANGE, -1)
    return np.clip(light * photo + np.random.default_rng(seed).normal(0, 2, photo.shape), 0, 255).astype(
        np.uint8
    )


PLACES = {
    "green": (120, 120),
    "brown": (60, 80),
    "yellow": (150, 75),
    "orange": (60, 150),
    "paper": (128, 230),
}


def strokes(**values):
    """A mask with a dab on each of the named places."""
    marks = np.full((256, 256), UNMARKED, np.uint8)
    for place, value in values.items():
        cv2.circle(marks, PLACES[place], 4, value, -1)
    return marks


def write_marked(folder, marks, kinds=("lesion",), photo=None):
    save(folder / "images" / "a.png", leaf_photo() if photo is None else photo)
    save(folder / "masks" / "a.png", marks)
    save(folder / "classes.json", dict(enumerate(("background", "leaf", *kinds))))
    return folder


def save_swatch(path, colour):
    noise = np.random.default_rng(0).normal(0, 3, (20, 20, 3))
    return save(path, np.clip(noise + colour, 0, 255).astype(np.uint8))
