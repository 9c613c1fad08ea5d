"""A COCO segmentation as a shape.

pycocotools decodes onto a canvas of the whole photo for every spot, and leaves the rest of that canvas
uninitialised if the runs end early. So it only turns polygons into runs here, and the runs are unrolled
within their own columns.
"""

from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.shapes import Shape, check_canvas, cropped_shape


def coco_shape(label: str, segmentation: Any, path: Path, name: str, photo_wh: tuple[int, int]) -> Shape:
    """From polygons or run lengths, compressed or not. `path` and `name` are for messages."""
    width, height = photo_wh
    try:
        if isinstance(segmentation, list):
            counts = _polygon_counts(segmentation, width, height)
        else:
            stated_height, stated_width = segmentation["size"]
            check_canvas(path, (stated_width, stated_height), name, photo_wh)
            counts = segmentation["counts"]
        runs = np.array(_unpacked(counts) if isinstance(counts, str) else counts, np.int64).ravel()
        if runs.sum() != width * height or not 0 <= runs.min() <= runs.max() <= width * height:
            raise ValueError("its runs don't add up to the photo")
    except (KeyError, OverflowError, TypeError, ValueError) as error:
        raise LeafgaugeError(
            f"{path}: a segmentation of {name} is neither COCO polygons nor RLE ({error})."
        ) from None
    # Runs go down the columns, and begin with the background. Leave out the empty columns on both sides.
    left = int(runs[0]) // height
    runs[0] -= left * height
    if len(runs) % 2:
        runs[-1] %= height
    columns = np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(-1, height)
    return cropped_shape(label, columns.T, (left, 0))


def _polygon_counts(parts: list[Any], width: int, height: int) -> str | list[int]:
    # pycocotools would take four numbers for a box, and allocates by the length of each edge.
    polygons = [[float(number) for number in part] for part in parts if len(part) >= 6]
    if not all(abs(number) <= 4 * max(width, height) for part in polygons for number in part):
        raise ValueError("a point lies far outside the photo")
    if not polygons:
        return [width * height]
    return coco_mask.merge(coco_mask.frPyObjects(polygons, height, width))["counts"].decode("ascii")


def _unpacked(text: str) -> list[int]:
    """Five bits a character, lowest first; from the fourth on, a run is the change from two runs before."""
    runs: list[int] = []
    value = shift = 0
    for character in text:
        bits = ord(character) - 48
        value |= (bits & 0b11111) << shift
        shift += 5
        if not bits & 0b100000:  # the number's last character, whose top bit is the sign
            value -= (1 << shift) if bits & 0b10000 else 0
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs
