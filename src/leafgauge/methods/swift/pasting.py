"""Cut-out leaves as users lay them out: holed, cut into segments, touching, and casting shadows."""

import cv2
import numpy as np

from leafgauge.labels.sample import Sample
from leafgauge.methods.augment import random_linear, warped

_HOLED_SHARE, _CUT_SHARE, _SHADOW_SHARE = 0.2, 0.15, 0.35
_MAX_HIDDEN_SHARE = 0.12  # A leaf may hide at most this share of another.


def lay_beside(leaf: Sample, on: Sample, numbers: np.ndarray, rng: np.random.Generator) -> None:
    """Paste `leaf` turned, moving it out from the middle until it only just overlaps what is there."""
    side, angle = len(leaf.class_map), rng.uniform(0, 2 * np.pi)
    turn, centre = random_linear(rng, 1.0, any_angle=rng.random() < 0.5), np.full(2, side / 2)
    for distance in side * np.arange(0.1 + 0.08 * rng.random(), 0.9, 0.08):
        target = centre + distance * np.array([np.cos(angle), np.sin(angle)])
        if lay(warped(leaf, (side, side), turn, centre, target, (0, 0, 0)), on, numbers, rng):
            return


def damaged(class_map: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Cut holes into a leaf's class map, or cut off its ends.

    The background shows there once it is pasted.
    """
    class_map, side = class_map.copy(), len(class_map)
    if rng.random() < _HOLED_SHARE:
        for x, y in rng.integers(side // 5, side - side // 5, (rng.integers(1, 6), 2)).tolist():
            turns = np.linspace(0, 2 * np.pi, 14, endpoint=False)
            radii = side * rng.uniform(0.015, 0.09) * rng.uniform(1 - rng.uniform(0, 0.5), 1, (14, 1))
            outline = (x, y) + radii * np.column_stack([np.cos(turns), np.sin(turns)]) * rng.uniform(
                0.6, 1.2, 2
            )
            cv2.fillPoly(class_map, [outline.round().astype(np.int32)], (0,))
    if rng.random() < _CUT_SHARE:
        cut = class_map if rng.random() < 0.5 else class_map.T
        cut[: int(side * rng.uniform(0.1, 0.35))] = cut[int(side * rng.uniform(0.65, 1)) :] = 0
    return class_map


def lay(leaf: Sample, on: Sample, numbers: np.ndarray, rng: np.random.Generator) -> bool:
    """Paste `leaf` into `on` and give it a new number in `numbers`, unless it would hide much."""
    mask = (leaf.class_map > 0).view(np.uint8)
    hidden_px = np.count_nonzero(cv2.bitwise_and(on.class_map, on.class_map, mask=mask))
    if hidden_px > _MAX_HIDDEN_SHARE * min(np.count_nonzero(mask), np.count_nonzero(on.class_map)):
        return False
    photo = on.photo
    cover: np.ndarray = mask.astype(np.float32)
    if rng.random() < _SHADOW_SHARE:
        softness = 1 + int(len(mask) * rng.uniform(0.005, 0.05))
        shadow = np.roll(
            cv2.blur(cover, (softness, softness)), rng.integers(-softness, softness + 1, 2), (0, 1)
        )
        shadow = shadow * np.float32(rng.uniform(0.15, 0.6))
        photo = cv2.blendLinear(photo, np.zeros_like(photo), 1 - shadow, shadow)
    if rng.random() < 0.6:
        cover = cv2.GaussianBlur(cover, (3, 3), 0.7)
    on.photo[:] = cv2.blendLinear(leaf.photo, photo, cover, 1 - cover)
    np.copyto(on.class_map, leaf.class_map, where=mask.view(bool))
    numbers[mask.view(bool)] = numbers.max() + 1
    return True
