"""Photos in the flat colours that the `colour_model` fixture goes by."""

import csv

import numpy as np
from PIL import Image

COLOURS = np.array([(255, 255, 255), (40, 140, 40), (150, 90, 30), (110, 40, 130)], np.uint8)


def painted_leaf(lesion_side=0, lesion_class=2):
    """A square leaf of 160 px on white, with a square lesion: a side of 80 is 25 % of it."""
    class_map = np.zeros((256, 256), np.uint8)
    class_map[48:208, 48:208] = 1
    class_map[64 : 64 + lesion_side, 96 : 96 + lesion_side] = lesion_class
    return COLOURS[class_map]


def save_photo(path, photo=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(painted_leaf(80) if photo is None else photo).save(path, "PNG")
    return path


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def snapshot(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
