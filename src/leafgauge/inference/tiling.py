"""Overlapping tiles, and joining what a network says of them without seams."""

import math

import cv2
import numpy as np

from leafgauge.inference.runtime import SIDE_STEP
from leafgauge.inference.windows import Window


def tiles(width: int, height: int, side: int, overlap: int) -> list[Window]:
    """The fewest equal tiles, row by row, that are at most `side` long and share at least `overlap`."""

    def spans(length: int) -> list[tuple[int, int]]:
        if length <= side:
            return [(0, length)]
        count = math.ceil((length - overlap) / (side - overlap))
        size = math.ceil((length + (count - 1) * overlap) / count / SIDE_STEP) * SIDE_STEP
        starts = np.linspace(0, length - size, count) // 8 * 8  # whole cells of the coarsest plane
        return [(int(start), int(start) + size) for start in starts]

    return [Window(x0, y0, x1, y1) for y0, y1 in spans(height) for x0, x1 in spans(width)]


class Mosaic:
    """Planes over a whole image. Each tile fades in over those before it, across all that they share."""

    def __init__(self, planes: int, grid: list[Window], stride: int) -> None:
        self._stride = stride
        width, height = grid[-1][2:]
        self.planes = np.zeros((planes, height // stride, width // stride), np.float32)
        self._columns, self._rows = (
            sorted({tile[::2] for tile in grid}),
            sorted({tile[1::2] for tile in grid}),
        )

    def add(self, tile: Window, planes: list[np.ndarray]) -> None:
        cells = Window(*(edge // self._stride for edge in tile))
        share = np.outer(self._fade(tile[1::2], self._rows), self._fade(tile[::2], self._columns))
        rest = 1 - share
        for whole, plane in zip(self.planes, planes, strict=True):
            cells.of(whole)[:] = cv2.blendLinear(
                cv2.resize(plane, cells.size_wh), cells.of(whole), share, rest
            )

    def _fade(self, span: tuple[int, ...], spans: list[tuple[int, ...]]) -> np.ndarray:
        """Near 0 at a tile's edge, where the network saw least."""
        place = spans.index(span)
        shared = (spans[place - 1][1] - span[0]) // self._stride if place else 0
        fade = np.ones((span[1] - span[0]) // self._stride, np.float32)
        fade[:shared] = np.sin(np.linspace(0, np.pi / 2, shared + 2)[1:-1]) ** 2
        return fade
