"""Redrawing the leaves, where a lesson says that the model confuses leaf and background."""

from dataclasses import replace

import cv2
import numpy as np

from leafgauge.core.classes import LEAF
from leafgauge.core.prediction import Prediction
from leafgauge.measuring.masks import Masks, fitted_numbers
from leafgauge.measuring.regions import find_regions
from leafgauge.model_folder.lessons import ColourScore, Lesson

_NARROWEST = np.ones((5, 5), np.uint8)  # A narrower strip is the blurred edge of something else.
_MIN_SHARE = 0.04  # A separate piece with less than this share of the largest leaf is a crumb.
_MIN_SHARE_OF_PHOTO = 0.001
# A gap with less than this share of its leaf is a glint, or a spot of the backdrop's colour.
_MIN_HOLE_SHARE = 0.005


def with_taught_tissue(
    photo: np.ndarray, prediction: Prediction, lesson: Lesson, threshold: float
) -> Prediction:
    """Redraw the leaves. Added tissue starts as healthy, with its confidence at the threshold."""
    if not (lesson.not_leaf or lesson.also_leaf):
        return prediction
    assert prediction.confidence is not None
    earlier = Masks(prediction.class_map, prediction.leaf_map)
    was_tissue = prediction.class_map > 0
    is_tissue = was_tissue.copy()
    if lesson.not_leaf:
        is_tissue &= ~_picked(photo, lesson.not_leaf)
    if lesson.also_leaf:
        is_tissue |= _picked(photo, lesson.also_leaf) & ~was_tissue
    is_tissue = _tidied(is_tissue, was_tissue)
    is_added = (is_tissue & ~was_tissue).view(np.uint8)
    class_map = prediction.class_map * is_tissue + is_added * np.uint8(LEAF)
    confidence = prediction.confidence * was_tissue + is_added * np.uint8(255 * threshold)
    leaf_map = None if earlier.leaf_map is None else fitted_numbers(earlier.leaf_map, class_map)
    leaf_flags = []
    for leaf in earlier.leaves() if prediction.leaf_flags else ():
        mask = leaf.mask()
        left = mask & leaf.crop(is_tissue)
        y, x = divmod(int(left.argmax()), leaf.width)
        own = [flag for flag in prediction.leaf_flags if leaf.covers(flag.x, flag.y, mask)]
        leaf_flags += [replace(flag, x=leaf.x + x, y=leaf.y + y) for flag in own]
    return replace(
        prediction,
        class_map=class_map,
        confidence=confidence,
        leaf_map=leaf_map,
        leaf_flags=tuple(leaf_flags),
    )


def _picked(photo: np.ndarray, score: ColourScore) -> np.ndarray:
    is_above = cv2.blur(score.bytes_over(photo), (3, 3)) >= 128
    return cv2.morphologyEx(is_above.view(np.uint8), cv2.MORPH_OPEN, _NARROWEST).view(bool)


def _tidied(is_tissue: np.ndarray, was_tissue: np.ndarray) -> np.ndarray:
    """Remove crumbs and pinholes from the regions that the lesson changed."""
    regions = find_regions(is_tissue)
    areas = [cv2.contourArea(region.outlines[0]) for region in regions]
    least_px = max(_MIN_SHARE * max(areas, default=0), _MIN_SHARE_OF_PHOTO * is_tissue.size)
    is_changed, kept = (is_tissue ^ was_tissue).view(np.uint8), np.zeros(is_tissue.shape, np.uint8)
    for region, area in zip(regions, areas, strict=True):
        if not region.widened(kept.shape).crop(is_changed).any():
            cv2.fillPoly(kept, region.outlines, (1,))
        elif area >= least_px:
            holes = [hole for hole in region.outlines[1:] if cv2.contourArea(hole) >= _MIN_HOLE_SHARE * area]
            cv2.fillPoly(kept, [region.outlines[0], *holes], (1,))
    return kept.view(bool)
