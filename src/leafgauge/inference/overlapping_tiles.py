"""Overlapping tiles, and joining what a network says of them without seams."""

import math

import cv2
import numpy as np

from leafgauge.inference.windows import Window
from leafgauge.model_folder.runtime import SIDE_STEP


def tiles(width: int, height: int, side: int, overlap: int) -> list[Window]:
    """Return the fewest equal tiles, row by row, that are at most `side` long and share `overlap`."""

    def spans(length: int) -> list[tuple[int, int]]:
        if length <= side:
            return [(0, length)]
        count = math.ceil((length - overlap) / (side - overlap))
        size = math.ceil((length + (count - 1) * overlap) / count / SIDE_STEP) * SIDE_STEP
        starts = np.linspace(0, length - size, count) // 8 * 8  # Tiles start on cells of the coarsest plane.
        return [(int(start), int(start) + size) for start in starts]

    return [Window(x0, y0, x1, y1) for y0, y1 in spans(height) for x0, x1 in spans(width)]


class Mosaic:
    """Planes over a whole image. Where tiles overlap, one fades out as the next fades in."""

    def __init__(self, planes: int, grid: list[Window], stride: int) -> None:
        self._stride = stride
        width, height = grid[-1][2:]
        self.planes = np.zeros((planes, height // stride, width // stride), np.float32)
        self._across = _shares({tile[::2] for tile in grid}, stride)
        self._down = _shares({tile[1::2] for tile in grid}, stride)

    def add(self, tile: Window, planes: list[np.ndarray]) -> None:
        cells = Window(*(edge // self._stride for edge in tile))
        share = np.outer(self._down[tile[1::2]], self._across[tile[::2]])
        for whole, plane in zip(self.planes, planes, strict=True):
            cells.of(whole)[:] += share * cv2.resize(plane, cells.size_wh)


def _shares(spans: set[tuple[int, ...]], stride: int) -> dict[tuple[int, ...], np.ndarray]:
    """Weigh each span, near 0 at its ends where the network saw least. Weights add up to 1 everywhere."""
    total, weights = np.zeros(max(end for _, end in spans) // stride, np.float32), {}
    for start, end in spans:
        taper = np.sin(np.linspace(0, np.pi, (end - start) // stride + 2, dtype=np.float32)[1:-1]) ** 2
        total[start // stride : end // stride] += taper
        weights[start, end] = taper
    return {span: taper / total[span[0] // stride : span[1] // stride] for span, taper in weights.items()}
