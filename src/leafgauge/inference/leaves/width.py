"""A leaf's width, which sets the scale that it is seen at."""

import cv2
import numpy as np

from leafgauge.measuring.regions import find_regions


def mean_width(mask: np.ndarray) -> float:
    """Return the area over the length, which suits lobed, long and curved leaves alike."""
    outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    length = max(cv2.minAreaRect(np.concatenate(outlines))[1]) + 1
    return float(np.count_nonzero(mask) / length)


def labelled_leaf_width(class_map: np.ndarray) -> float | None:
    """Return the mean width of the largest leaf, or None if there is no leaf."""
    largest = max((region.mask() for region in find_regions(class_map)), key=cv2.countNonZero, default=None)
    return None if largest is None else mean_width(largest)
