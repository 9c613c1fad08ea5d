"""Rectangles on a photo, and the sizes at which they are shown to a network."""

from typing import NamedTuple

import cv2
import numpy as np

from leafgauge.measuring.regions import Region
from leafgauge.model_folder.runtime import SIDE_STEP


class Window(NamedTuple):
    x0: int
    y0: int
    x1: int
    y1: int

    @classmethod
    def whole(cls, image: np.ndarray) -> "Window":
        return cls(0, 0, image.shape[1], image.shape[0])

    @classmethod
    def around(cls, region: Region) -> "Window":
        return cls(region.x, region.y, region.x + region.width, region.y + region.height)

    @property
    def size_wh(self) -> tuple[int, int]:
        return self.x1 - self.x0, self.y1 - self.y0

    @property
    def area(self) -> int:
        return (self.x1 - self.x0) * (self.y1 - self.y0)

    def of(self, image: np.ndarray) -> np.ndarray:
        return image[self.y0 : self.y1, self.x0 : self.x1]

    def moved(self, x: int, y: int) -> "Window":
        return Window(self.x0 + x, self.y0 + y, self.x1 + x, self.y1 + y)

    def meets(self, other: "Window") -> bool:
        return self.x0 < other.x1 and other.x0 < self.x1 and self.y0 < other.y1 and other.y0 < self.y1

    def grown(self, margin: int, within: "Window") -> "Window":
        return Window(
            max(self.x0 - margin, within.x0),
            max(self.y0 - margin, within.y0),
            min(self.x1 + margin, within.x1),
            min(self.y1 + margin, within.y1),
        )

    def part(self, cells: "Window", grid_wh: tuple[int, int]) -> "Window":
        """Return where the `cells` of a grid over this window lie in the photo, rounded outwards."""
        (width, height), (columns, rows) = self.size_wh, grid_wh
        return Window(
            self.x0 + cells.x0 * width // columns,
            self.y0 + cells.y0 * height // rows,
            self.x0 - (-cells.x1 * width // columns),
            self.y0 - (-cells.y1 * height // rows),
        )

    def warp(
        self, plane: np.ndarray, onto: "Window", size_wh: tuple[int, ...], way: int, edge: int
    ) -> np.ndarray:
        """Resample a `plane` that covers this window to cover `onto`.

        `way` and `edge` are OpenCV's flags for the interpolation and the border.
        """
        matrix = np.zeros((2, 3))
        for axis in (0, 1):
            cell, own = onto.size_wh[axis] / size_wh[axis], self.size_wh[axis] / plane.shape[1 - axis]
            matrix[axis, axis], matrix[axis, 2] = cell / own, (onto[axis] - self[axis] + cell / 2) / own - 0.5
        return cv2.warpAffine(plane, matrix, size_wh, flags=way | cv2.WARP_INVERSE_MAP, borderMode=edge)


def network_side(side: float) -> int:
    return max(1, round(side / SIDE_STEP)) * SIDE_STEP


def network_size(size_wh: tuple[int, int], zoom: float) -> tuple[int, int]:
    return network_side(size_wh[0] * zoom), network_side(size_wh[1] * zoom)
