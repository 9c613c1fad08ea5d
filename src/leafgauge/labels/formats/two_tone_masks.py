"""Recognising masks of white lesions on black, even after smoothing or JPEG compression."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from leafgauge.core.errors import LeafgaugeError

WHITE = 255
_JPEG_REACH_PX = 16  # JPEG's ringing reaches this far from an edge.
_JPEG_ERROR = 8  # JPEG changes a flat area by at most this many grey levels.
_SMOOTHED_GREYS = 5  # A mask with fewer grey levels than this holds classes, and is not smoothed.


def is_jpeg(image: Image.Image) -> bool:
    return image.format in ("JPEG", "MPO")


def blurred(path: Path) -> LeafgaugeError:
    return LeafgaugeError(
        f"{path} is a JPEG, which blurs class numbers: only white lesions on black can be read from one. "
        "Export masks as PNG."
    )


def is_black_and_white(values: np.ndarray, present: list[int]) -> bool:
    """Whether a mask is black and white, allowing greys along smoothed edges but no area of grey."""
    if set(present) <= {0, WHITE}:
        return True
    if present[-1] != WHITE or len(present) < _SMOOTHED_GREYS:
        return False
    greys = values.astype(np.uint8)
    return not _has_area((greys > 0) & (greys < WHITE), 7) and not _has_level_grey(greys)


def sharpened(image: Image.Image, path: Path) -> np.ndarray:
    """Restore a JPEG mask to 0 and 255, and refuse one that was made from anything else."""
    rgb = np.asarray(image.convert("RGB"))
    greys = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    white = np.where(greys > WHITE // 2, np.uint8(WHITE), np.uint8(0))
    reach = np.ones((2 * _JPEG_REACH_PX + 1,) * 2, np.uint8)
    is_flat = cv2.morphologyEx(white, cv2.MORPH_GRADIENT, reach) == 0
    error = cv2.absdiff(rgb, cv2.cvtColor(white, cv2.COLOR_GRAY2RGB)).max(axis=2)
    has_faint_classes = not white.any() and greys.min() != greys.max()
    if has_faint_classes or _has_area(error > 3 * _JPEG_ERROR, 5) or (error[is_flat] > _JPEG_ERROR).any():
        raise blurred(path)
    return white


def _has_area(pixels: np.ndarray, side_px: int) -> bool:
    square = np.ones((side_px, side_px), np.uint8)
    return bool(cv2.erode(pixels.astype(np.uint8), square, borderValue=(0,)).any())


def _has_level_grey(greys: np.ndarray) -> bool:
    is_level = cv2.morphologyEx(greys, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) == 0
    return bool((is_level & (greys > 0) & (greys < WHITE)).any())
