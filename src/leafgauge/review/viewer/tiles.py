"""A photo and its class map as the square tiles that the viewer asks for.

A tile at `level` has 2 ** level pixels to each of the photo's. Tiles at the edge are cut short.
"""

import io
import zlib
from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image

from leafgauge.core.classes import LEAF, Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.measuring.masks import Masks
from leafgauge.reports.colours import LEAF_CASING, Colour, class_colours
from leafgauge.results.pictures import overlay_jpeg

TILE_PX = 1024
LEVELS = (-10, 6)

_OUTLINE_PX, _CASED_PX = 3, 5  # A leaf's outline has a dark casing around it.
_CASING = 1  # The casing takes the palette's place for the background's outline.
_LESION_OPACITY = 40
_LEAF_OPACITY = 8


def photo_pyramid(photo: np.ndarray) -> list[np.ndarray]:
    """The photo, then each half of it."""
    pyramid = [photo]
    for _ in range(-LEVELS[0]):
        pyramid.append(cv2.resize(_even(pyramid[-1]), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return pyramid


def photo_tile(pyramid: list[np.ndarray], level: int, column: int, row: int) -> bytes:
    zoom = 2 ** max(level, 0)
    window, inner = _window(pyramid[max(-level, 0)], TILE_PX // zoom, column, row, margin=2)
    enlarged = cv2.resize(window, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    return overlay_jpeg(_cut(enlarged, inner * zoom))


def mask_tile(
    masks: Masks, classes: Classes, level: int, column: int, row: int, colours: Sequence[Colour] = ()
) -> bytes:
    """A see-through PNG: each class tinted and outlined, and a line between leaves that touch."""
    window, inner = _scaled_window(masks.class_map, level, column, row)
    # Each class has two places in the palette: its tint, and its outline. Past 127, they share a colour.
    window = np.minimum(window, 127)
    indices, around = window * 2, _widened(window, _OUTLINE_PX)
    if classes.has_leaf:
        indices[(_widened(window, _CASED_PX) > 0) & (window == 0)] = _CASING
    # An outline lies around what it marks, so that it hides no pustule. Between two lesions it is thin.
    if len(classes.diseases) > 1:
        np.copyto(around, _widened(window, 1), where=window >= classes.first_disease)
    np.copyto(indices, around * 2 + 1, where=around > window)
    if masks.leaf_map is not None:
        numbers = _scaled_window(masks.leaf_map, level, column, row)[0]
        indices[(_widened(numbers, _OUTLINE_PX) > numbers) & (numbers > 0)] = 2 * LEAF + 1
    palette = np.repeat([(*colour, 255) for colour in (colours or class_colours(classes))[:128]], 2, axis=0)
    palette[::2, 3] = _LESION_OPACITY
    palette[: 2 * classes.first_disease : 2, 3] = _LEAF_OPACITY
    palette[0, 3], palette[_CASING] = 0, (*LEAF_CASING, 255)
    image, buffer = Image.fromarray(_cut(indices, inner)), io.BytesIO()
    image.putpalette(palette.astype(np.uint8).tobytes(), "RGBA")
    image.save(buffer, "PNG", compress_type=zlib.Z_RLE)
    return buffer.getvalue()


def _scaled_window(values: np.ndarray, level: int, column: int, row: int) -> tuple[np.ndarray, np.ndarray]:
    """Return what `_window` does, at the tile's scale and with room for outlines."""
    zoom = 2.0**level
    window, inner = _window(values, int(TILE_PX / zoom), column, row, _CASED_PX * 2 ** max(-level, 0))
    for _ in range(-level):  # The highest value of four wins, so that no lesion is too small to show.
        window = _even(window)
        window = np.maximum(window[::2], window[1::2])
        window = np.maximum(window[:, ::2], window[:, 1::2])
    if level > 0:
        window = cv2.resize(window, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST)
    return window, (inner * zoom).astype(int)


def _widened(values: np.ndarray, reach_px: int) -> np.ndarray:
    return cv2.dilate(values, np.ones((2 * reach_px + 1,) * 2, np.uint8))


def _window(
    image: np.ndarray, side: int, column: int, row: int, margin: int
) -> tuple[np.ndarray, np.ndarray]:
    """A square of the image with a margin where there is room, and the square's top and left within that."""
    start = np.array([row, column]) * side
    if (start >= image.shape[:2]).any():
        raise LeafgaugeError("That tile is outside the photo.")
    (top, left), (bottom, right) = (start - margin).clip(0), start + side + margin
    return image[top:bottom, left:right], start - (top, left)


def _cut(image: np.ndarray, top_left: np.ndarray) -> np.ndarray:
    return image[top_left[0] :, top_left[1] :][:TILE_PX, :TILE_PX]


def _even(image: np.ndarray) -> np.ndarray:
    rows, columns = image.shape[0] % 2, image.shape[1] % 2
    return cv2.copyMakeBorder(image, 0, rows, 0, columns, cv2.BORDER_REPLICATE) if rows or columns else image
