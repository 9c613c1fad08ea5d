"""Images in which each pixel holds the number of its leaf or lesion, or 0."""

import cv2
import numpy as np

LEAF_MASKS = "leaf_masks"  # This folder lies beside masks/, in results and in labelled sets.


def boxes_by_number(numbers: np.ndarray) -> dict[int, list[int]]:
    """Return the left, top, right and bottom of each number.

    Only the ends of its runs in each row are read.
    """
    is_end = np.ones(numbers.shape, bool)
    changes = numbers[:, 1:] != numbers[:, :-1]
    np.logical_or(changes[:, 1:], changes[:, :-1], out=is_end[:, 1:-1])
    ys, xs = np.divmod(np.flatnonzero(is_end), numbers.shape[1])
    found, owners = np.unique(numbers[ys, xs], return_inverse=True)
    points = np.column_stack([xs, ys])
    low, high = np.full((len(found), 2), max(numbers.shape)), np.zeros((len(found), 2), int)
    np.minimum.at(low, owners, points)
    np.maximum.at(high, owners, points + 1)
    boxes = zip(found.tolist(), np.hstack([low, high]).tolist(), strict=True)
    return {number: box for number, box in boxes if number}


def nearest_numbers(seeds: np.ndarray) -> np.ndarray:
    """Fill every pixel with the value of the nearest one that isn't 0."""
    _, closest = cv2.distanceTransformWithLabels(
        (seeds == 0).astype(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    values = np.zeros(int(closest.max()) + 1, seeds.dtype)
    values[closest[seeds > 0]] = seeds[seeds > 0]
    return values[closest]
