"""Numbering the leaves and lesions of a labelled photo.

The mask decides what each pixel is. Shapes only say where one instance ends and the next begins.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from leafgauge.core.class_names import class_key
from leafgauge.core.classes import BACKGROUND, Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.number_maps import nearest_numbers
from leafgauge.labels.shapes import Shape

MAX_INSTANCES = 65535
# No two programs fill a polygon alike, so a region this small and this near a shape counts as part of it.
_CRUMB_PX = 8
_CRUMB_REACH_PX = 3
# A shape counts as a duplicate if smaller shapes cover all but this share of it.
_MIN_VISIBLE_SHARE = 0.25


def instance_ids(class_map: np.ndarray, classes: Classes, shapes: Sequence[Shape], name: str) -> np.ndarray:
    """Return (H, W, 2) uint16 leaf and lesion numbers, each from 1 without gaps. A lesion has one class."""
    by_class: dict[int | None, list[Shape]] = {}
    leaf_shapes = []
    for shape in shapes:
        if _is_leaf(shape.label, classes):
            leaf_shapes.append(shape)
        else:
            by_class.setdefault(_disease_under(shape, class_map, classes), []).append(shape)

    ids = np.zeros((2, *class_map.shape), np.uint16)
    if classes.has_leaf:
        _add(ids[0], class_map != BACKGROUND, leaf_shapes, name)
    for class_id in range(classes.first_disease, len(classes.names)):
        _add(ids[1], class_map == class_id, by_class.get(class_id, []), name)
    return np.moveaxis(ids, 0, 2)


def _add(ids: np.ndarray, pixels: np.ndarray, shapes: Sequence[Shape], name: str) -> None:
    """Number the instances in `pixels`, counting on from the highest number in `ids`."""
    if not pixels.any():
        return
    numbers, earlier = _numbered(pixels, shapes), int(ids.max())
    if (count := earlier + int(numbers.max())) > MAX_INSTANCES:
        raise LeafgaugeError(
            f"The mask of {name} has {count} separate regions; the most is {MAX_INSTANCES}. "
            "Remove its specks, or cut the photo into parts."
        )
    np.add(numbers, earlier, out=ids, where=pixels, casting="unsafe")


def _is_leaf(label: str, classes: Classes) -> bool:
    """Whether a label names a leaf, as `leaf` and `Tomato leaf` do and `Tomato_Leaf_Mold` does not."""
    key = class_key(label)
    return key.split("_")[-1] == "leaf" and key not in map(class_key, classes.diseases)


def _disease_under(shape: Shape, class_map: np.ndarray, classes: Classes) -> int | None:
    """Return the commonest disease under a shape, or None if the mask says that most of it is healthy."""
    counts = np.bincount(class_map[shape.window][shape.mask], minlength=len(classes.names))
    lesion, healthy = counts[classes.first_disease :], counts[1 : classes.first_disease]
    return classes.first_disease + int(lesion.argmax()) if lesion.sum() > healthy.sum() else None


def _numbered(pixels: np.ndarray, shapes: Sequence[Shape]) -> np.ndarray:
    """Give each of `pixels` an instance number.

    It is that of the pixel's shape, else that of the nearest shape in its connected region, else a new number
    for the whole region.
    """
    if not shapes:
        return cv2.connectedComponents(pixels.view(np.uint8), connectivity=8)[1]
    _, regions, boxes, _ = cv2.connectedComponentsWithStats(pixels.view(np.uint8), connectivity=8)
    seeds = _painted(pixels, shapes)
    ids = seeds.copy()
    count = int(seeds.max())
    for region in np.unique(regions[pixels & (seeds == 0)]):
        x, y, width, height, area = boxes[region]
        reach = _CRUMB_REACH_PX
        window = np.s_[max(y - reach, 0) : y + height + reach, max(x - reach, 0) : x + width + reach]
        inside = regions[window] == region
        near = seeds[window] * inside
        if not near.any() and area <= _CRUMB_PX:
            near = seeds[window]
        if near.any():
            ids[window][inside] = nearest_numbers(near)[inside]
        else:
            count += 1
            ids[window][inside] = count
    return ids


def _painted(pixels: np.ndarray, shapes: Sequence[Shape]) -> np.ndarray:
    """Paint each shape's number. Smaller shapes win an overlap, so that a spot inside a blotch survives."""
    seeds = np.zeros(pixels.shape, np.int32)
    count = 0
    for shape in sorted(shapes, key=lambda shape: np.count_nonzero(shape.mask)):
        own = shape.mask & pixels[shape.window]
        visible = own & (seeds[shape.window] == 0)
        if np.count_nonzero(visible) > _MIN_VISIBLE_SHARE * np.count_nonzero(own):
            count += 1
            seeds[shape.window][visible] = count
    return seeds
