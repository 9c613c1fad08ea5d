"""Carrying a correction between the classes it is kept in and those of whichever model is in use."""

import cv2
import numpy as np

from leafgauge.core.class_names import class_key
from leafgauge.core.classes import BACKGROUND, LEAF, Classes
from leafgauge.core.errors import LeafgaugeError, PhotoError
from leafgauge.core.number_maps import nearest_numbers
from leafgauge.measuring.masks import Masks, fitted_numbers


def extended(kept: Classes, classes: Classes) -> Classes:
    """`kept`, followed by the diseases of `classes` that it lacks."""
    if kept.has_leaf != classes.has_leaf:
        raise LeafgaugeError(
            f"The corrections in this folder mark {'leaves' if kept.has_leaf else 'no leaves'}, unlike this "
            "model, and one labelled set can't hold both kinds. Measure into another folder to correct these."
        )
    known = _indices(kept)
    return Classes((*kept.names, *(name for name in classes.diseases if class_key(name) not in known)))


def from_stored(
    stored: np.ndarray, kept: Classes, classes: Classes, predicted: np.ndarray | None = None
) -> np.ndarray:
    """A lesion stays a lesion. If `classes` lacks its name, it becomes the disease most predicted."""
    if kept == classes:
        return stored
    stand_in = classes.first_disease
    if predicted is not None:
        areas = cv2.calcHist([predicted], [0], None, [256], [0, 256]).ravel()
        stand_in += int(areas[stand_in:].argmax())
    class_map = _translated(stored, kept, classes, stand_in)
    # A taught model's kinds share a leaf, so each pixel takes the kind of the nearest predicted lesion.
    if classes.are_counted and predicted is not None and predicted.max() >= classes.first_disease:
        is_unnamed = class_map != _translated(stored, kept, classes, BACKGROUND)
        if is_unnamed.any():
            kinds = nearest_numbers(predicted * (predicted >= classes.first_disease))
            class_map[is_unnamed] = kinds[is_unnamed]
    if classes.has_leaf and not kept.has_leaf:
        if predicted is None:
            raise PhotoError("Its correction marks no leaves, which this model needs. Use a canopy model.")
        class_map[(class_map == BACKGROUND) & (predicted != BACKGROUND)] = LEAF
    return class_map


def masks_from_stored(stored: Masks, kept: Classes, classes: Classes, predicted: Masks | None) -> Masks:
    """The leaves are numbered by the correction if it marks leaves, and otherwise by the model."""
    class_map = from_stored(stored.class_map, kept, classes, predicted.class_map if predicted else None)
    if kept.has_leaf and classes.has_leaf:
        return Masks(class_map, stored.leaf_map).tidied()
    if predicted and predicted.leaf_map is not None:
        return Masks(class_map, fitted_numbers(predicted.leaf_map, class_map)).tidied()
    return Masks(class_map)


def borrows_a_name(stored: np.ndarray, kept: Classes, classes: Classes) -> bool:
    """Whether `from_stored` gives one of these lesions a disease's name that the reviewer never saw."""
    lacking = [index for key, index in _indices(kept).items() if key not in _indices(classes)]
    return classes.diseases != ("lesion",) and any((stored == index).any() for index in lacking)


def to_stored(class_map: np.ndarray, classes: Classes, kept: Classes) -> np.ndarray:
    """`kept` has every disease of `classes`."""
    return class_map if kept == classes else _translated(class_map, classes, kept, kept.first_disease)


def _indices(classes: Classes) -> dict[str, int]:
    return {class_key(name): index for index, name in enumerate(classes.diseases, classes.first_disease)}


def _translated(class_map: np.ndarray, source: Classes, target: Classes, stand_in: int) -> np.ndarray:
    table, indices = np.zeros(256, np.uint8), _indices(target)
    table[LEAF] = LEAF if target.has_leaf else BACKGROUND
    for key, index in _indices(source).items():
        table[index] = indices.get(key, stand_in)
    return cv2.LUT(class_map, table)
