"""Green scenes with round lesions, for tests of canopy methods."""

import cv2
import numpy as np
from labelled_sets import save

from leafgauge.core.classes import Classes
from leafgauge.labels.sample import Sample

RUSTS = Classes(("unlabelled", "yellow_rust", "brown_rust"))
_COLOURS = np.uint8([(50, 130, 50), (230, 200, 40), (120, 50, 30)])


def painted(class_map, seed=0):
    noise = np.random.default_rng(seed).integers(0, 12, (*class_map.shape, 3), np.uint8)
    return Sample(_COLOURS[class_map] + noise, class_map)


def spotted(seed, disease=1, shape=(128, 160)):
    """Two lesions, both in the top 64 rows."""
    rng, class_map = np.random.default_rng(seed), np.zeros(shape, np.uint8)
    for x in (32, 96):
        cv2.circle(
            class_map,
            rng.integers((x - 12, 20), (x + 12, 44)).tolist(),
            int(rng.integers(9, 16)),
            disease,
            -1,
        )
    return painted(class_map, seed)


def write_spotted_set(folder, train=6, val=2):
    for number in range(train + val):
        sample, split = spotted(number, 1 + number % 2), folder / ("train" if number < train else "val")
        save(split / "images" / f"{number}.png", sample.photo)
        save(split / "masks" / f"{number}.png", sample.class_map)
    save(folder / "classes.json", RUSTS.as_json())
    return folder
