"""Pictures at another size."""

import cv2
import numpy as np


def resized(image: np.ndarray, size_wh: tuple[int, int]) -> np.ndarray:
    """Averaged when it shrinks, so that fine texture doesn't alias; interpolated when it grows."""
    height, width = image.shape[:2]
    if (width, height) == size_wh:
        return image
    while width >= 2 * size_wh[0] and height >= 2 * size_wh[1] and width % 2 + height % 2 == 0:
        width, height = width // 2, height // 2
        image = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)  # halving has a fast path
    shrinks_much = 4 * size_wh[0] * size_wh[1] < width * height
    return cv2.resize(image, size_wh, interpolation=cv2.INTER_AREA if shrinks_much else cv2.INTER_LINEAR)
