"""Labelled sets of drawn leaves, for tests that train."""

import itertools

import numpy as np
from labelled_sets import CLASSES, save

from leafgauge.photos.drawn import draw_leaf

DISEASES = ("early_blight", "late_blight", None)


def write_drawn_set(folder, count, size=96, classes=CLASSES, seed=0, relabel=(0, 1, 2, 3), diseases=DISEASES):
    rng = np.random.default_rng(seed)
    for number, disease in zip(range(count), itertools.cycle(diseases), strict=False):
        photo, class_map = draw_leaf(
            rng, size=size, disease=disease, lesions=1 if disease == "late_blight" else None
        )
        save(folder / "images" / f"{number}.png", photo)
        save(folder / "masks" / f"{number}.png", np.uint8(relabel)[class_map])
    save(folder / "classes.json", classes)
    return folder
