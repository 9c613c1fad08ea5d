"""Resizing photos."""

import cv2
import numpy as np


def resized(image: np.ndarray, size_wh: tuple[int, int]) -> np.ndarray:
    """Resize an image. Shrinking averages, so that fine texture doesn't alias, and enlarging interpolates."""
    height, width = image.shape[:2]
    if (width, height) == size_wh:
        return image
    while width >= 2 * size_wh[0] and height >= 2 * size_wh[1] and width % 2 + height % 2 == 0:
        width, height = width // 2, height // 2
        # OpenCV has a fast path for exact halving.
        image = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
    shrinks_much = 4 * size_wh[0] * size_wh[1] < width * height
    return cv2.resize(image, size_wh, interpolation=cv2.INTER_AREA if shrinks_much else cv2.INTER_LINEAR)
