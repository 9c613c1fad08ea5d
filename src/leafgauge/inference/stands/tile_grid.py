"""RDM's grid: squares without overlap, row by row from the top left, and their groups."""

import cv2
import numpy as np


def grid_shape(shape: tuple[int, ...], side: int) -> tuple[int, int]:
    """Count the rows and columns. Partial tiles count: the paper drops them, and misses their lesions."""
    return -(-shape[0] // side), -(-shape[1] // side)


def cell(image: np.ndarray, row: int, column: int, side: int) -> np.ndarray:
    """A view of what the tile covers, which is smaller than a tile at the right and bottom."""
    return image[row * side : (row + 1) * side, column * side : (column + 1) * side]


def cut(image: np.ndarray, row: int, column: int, side: int) -> np.ndarray:
    """Return a whole tile. A partial one is filled by reflection, since a flat fill would look healthy."""
    part = np.ascontiguousarray(cell(image, row, column, side))
    return cv2.copyMakeBorder(part, 0, side - part.shape[0], 0, side - part.shape[1], cv2.BORDER_REFLECT)


def paste(image: np.ndarray, row: int, column: int, tile: np.ndarray) -> None:
    """Put a tile back where `cut` took it from."""
    target = cell(image, row, column, len(tile))
    target[:] = tile[: target.shape[0], : target.shape[1]]


def in_groups(items: np.ndarray, size: int) -> list[np.ndarray]:
    """Split into groups of `size`. The last also takes the remainder, as in the authors' code."""
    if not len(items):
        return []
    return np.split(items, range(size, len(items) - size + 1, size))
