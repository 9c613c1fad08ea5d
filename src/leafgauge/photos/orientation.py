"""Which way up a photo is stored, by its EXIF orientation, and the turn that shows it upright."""

from collections.abc import Callable
from contextlib import suppress

import cv2
import numpy as np
from PIL import ExifTags, Image

UPRIGHT = 1
ON_ITS_SIDE = (5, 6, 7, 8)  # The stored rows are displayed as columns.
LAST_ROW_FIRST = (3, 4, 6, 7)  # The last stored row is displayed at the top or on the left.

_TURNS: dict[int, Callable[[np.ndarray], np.ndarray]] = {
    UPRIGHT: np.asarray,
    2: lambda pixels: cv2.flip(pixels, 1),
    3: lambda pixels: cv2.flip(pixels, -1),
    4: lambda pixels: cv2.flip(pixels, 0),
    5: cv2.transpose,
    6: lambda pixels: cv2.rotate(pixels, cv2.ROTATE_90_CLOCKWISE),
    7: lambda pixels: cv2.flip(cv2.transpose(pixels), -1),
    8: lambda pixels: cv2.rotate(pixels, cv2.ROTATE_90_COUNTERCLOCKWISE),
}


def orientation(image: Image.Image, *, header_only: bool = False) -> int:
    """Return the EXIF orientation, from 1 to 8.

    A photo with broken EXIF is upright, as viewers show it.

    A PNG may keep its EXIF after the pixels, and Pillow decodes them to find it unless `header_only` is set.
    """
    with suppress(Exception):
        exif = Image.Image.getexif(image) if header_only else image.getexif()
        if (number := int(exif[ExifTags.Base.Orientation])) in _TURNS:
            return number
    return UPRIGHT


def turned_size(size_wh: tuple[int, int], orientation: int) -> tuple[int, int]:
    """Return the displayed size from the stored one, or the reverse."""
    return (size_wh[1], size_wh[0]) if orientation in ON_ITS_SIDE else size_wh


def turned(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Turn stored pixels or labels as they are displayed. They are (H, W) or (H, W, C), of 8 or 16 bits."""
    return _TURNS[orientation](pixels)
