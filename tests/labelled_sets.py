"""Small labelled sets, drawn so that every area is known."""

import json

import numpy as np
from PIL import Image

CLASSES = {"0": "background", "1": "leaf", "2": "early_blight", "3": "late_blight"}
COLOURS = np.array([(235, 235, 235), (40, 140, 40), (150, 90, 30), (110, 40, 130)], np.uint8)


def leaf_map(spot_rows=0, disease=2):
    """A leaf of 100 x 100 px on 128 x 160, with a spot 50 px wide: each row is 0.5 % of the leaf."""
    class_map = np.zeros((128, 160), np.uint8)
    class_map[10:110, 20:120] = 1
    class_map[20 : 20 + spot_rows, 40:90] = disease
    return class_map


def save(path, content):
    """An array or PIL image as a picture, and anything else as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        content = Image.fromarray(content)
    if isinstance(content, Image.Image):
        content.save(path)
    else:
        path.write_text(json.dumps(content), encoding="utf-8")
    return path


def write_set(folder, maps, classes=CLASSES):
    """`maps` are class maps by stem. Each photo shows its map in the colours that `colour_model` knows."""
    for stem, class_map in maps.items():
        save(folder / "images" / f"{stem}.png", COLOURS[class_map % len(COLOURS)])
        save(folder / "masks" / f"{stem}.png", class_map)
    if classes:
        save(folder / "classes.json", classes)
    return folder


def rectangle(x0, y0, x1, y1):
    """As a COCO segmentation."""
    return [[x0, y0, x1, y0, x1, y1, x0, y1]]
