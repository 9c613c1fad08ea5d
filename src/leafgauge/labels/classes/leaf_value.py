"""Telling from the photos which mask value marks the leaf, when no file names the values."""

from collections.abc import Sequence

import cv2
import numpy as np

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.threads import in_threads
from leafgauge.labels.labelled_photo import LabelledPhoto

_PHOTOS = 24
_SIDE_PX = 256
_MARGIN_PX = 5
_MIN_GREENNESS = 0.01
_LEAF_GREENNESS = 0.04
_GREENER = 2  # A leaf is at least this many times as green as what lies around it.


def leaf_class(photos: Sequence[LabelledPhoto]) -> int | None:
    """Return the index of the class that looks like the leaf, if there is one.

    That is the largest class, provided that it borders the background most, touches other classes, and is
    green. A halo around a lesion's core lies in the same way, but is no greener than the leaf outside it.
    """
    outline, contact, area, greenness = _tallies(photos)
    largest, mean = 1 + int(area[1:].argmax()), greenness / np.maximum(area, 1)
    is_green = mean[largest] > max(_MIN_GREENNESS, _GREENER * mean[0])
    return largest if is_green and contact[largest] and outline[largest] > outline.sum() / 2 else None


def is_all_leaf(photos: Sequence[LabelledPhoto]) -> bool:
    """Whether the only class is green while its surroundings are not, so that it can't be a lesion."""
    _, _, area, greenness = _tallies(photos)
    around, marked = greenness / np.maximum(area, 1)
    return bool(around < _MIN_GREENNESS and marked > _LEAF_GREENNESS)


def _tallies(photos: Sequence[LabelledPhoto]) -> np.ndarray:
    sample = photos[:: -(-len(photos) // _PHOTOS)]
    tallies = [tally for tally in in_threads(_tally, sample) if tally is not None]
    return sum(tallies, np.zeros((4, len(photos[0].legend.classes.names))))


def _tally(photo: LabelledPhoto) -> np.ndarray | None:
    """Count by class: pixels beside the background, pixels beside another class, area, and summed greenness.

    Of the background, only a margin around what is marked counts.
    """
    try:
        class_map, pixels = photo.class_map(), photo.preview(_SIDE_PX).astype(float)
    except LeafgaugeError:  # The damaged file is reported later, when it is loaded.
        return None
    count, near = len(photo.legend.classes.names), np.ones((3, 3), np.uint8)
    lowest, highest = cv2.erode(class_map, near), cv2.dilate(class_map, near)
    outline = class_map[(lowest == 0) & (class_map > 0)]
    contact = class_map[(lowest > 0) & (lowest < highest)]
    small = cv2.resize(class_map, pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    judged = cv2.dilate(small, np.ones((2 * _MARGIN_PX + 1,) * 2, np.uint8)) > 0
    greenness = (pixels[..., 1] - pixels[..., 0]) / (pixels.sum(axis=2) + 1)
    counts = [np.bincount(values, minlength=count) for values in (outline, contact, small[judged])]
    return np.array([*counts, np.bincount(small[judged], greenness[judged], count)])
