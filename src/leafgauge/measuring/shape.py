"""The size and shape of one region."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from leafgauge.measuring.regions import Region

MM_PER_INCH = 25.4
_EDGE_MIDPOINTS = np.array([[1, 0], [-1, 0], [0, 1], [0, -1]], np.int32)  # of a pixel, in half pixels


class Shape(NamedTuple):
    area_px: int
    x: float
    y: float
    diameter_px: float  # of the circle with the same area
    major_axis_px: float  # of the ellipse with the same second moments
    minor_axis_px: float
    eccentricity: float
    solidity: float
    perimeter_px: float  # through the centres of the border pixels, holes included
    circularity: float | None  # None for a single pixel, which has no perimeter


def area_mm2(area_px: float, dpi: float | None) -> float | None:
    return None if dpi is None else area_px * (MM_PER_INCH / dpi) ** 2


def centroid(region: Region, moments: dict[str, float]) -> tuple[float, float]:
    return region.x + moments["m10"] / moments["m00"], region.y + moments["m01"] / moments["m00"]


def axes(xx: float, xy: float, yy: float) -> tuple[float, float]:
    """Major and minor, of the ellipse with this covariance, whose eigenvalues are mean +- spread."""
    mean = (xx + yy) / 2
    spread = min(mean, math.hypot((xx - yy) / 2, xy))
    return 4 * math.sqrt(mean + spread), 4 * math.sqrt(mean - spread)


def perimeter(outlines: list[np.ndarray]) -> float:
    return sum([cv2.arcLength(outline, True) for outline in outlines])


def shape_of(region: Region, moments: dict[str, float]) -> Shape:
    """`moments` are those of the region's mask."""
    area = moments["m00"]
    major, minor = axes(moments["mu20"] / area, moments["mu11"] / area, moments["mu02"] / area)
    around = perimeter(region.outlines)
    return Shape(
        round(area),
        *centroid(region, moments),
        diameter_px=math.sqrt(4 * area / math.pi),
        major_axis_px=major,
        minor_axis_px=minor,
        eccentricity=math.sqrt(1 - (minor / major) ** 2) if major else 0.0,
        solidity=area / _convex_area_px(region.outlines[0]),
        perimeter_px=around,
        circularity=4 * math.pi * area / around**2 if around else None,
    )


def _convex_area_px(outline: np.ndarray) -> int:
    """Pixels whose centres lie in or on the hull of the pixels' edge midpoints, as scikit-image counts."""
    corners = cv2.convexHull((2 * outline + _EDGE_MIDPOINTS).reshape(-1, 2))[:, 0].tolist()
    # A row holds floor(right) - ceil(left) + 1 pixels. With y downwards, edges that descend are on the right.
    count = 0
    x0, y0 = corners[-1]
    for x1, y1 in corners:
        run, rise = x1 - x0, y1 - y0
        if rise > 0:
            for y in range(y0 + y0 % 2, y1, 2):
                count += (x0 * rise + run * (y - y0)) // (2 * rise) + 1
        else:
            for y in range(y1 + y1 % 2, y0, 2):
                count += -(x0 * rise + run * (y - y0)) // (2 * rise)
        x0, y0 = x1, y1
    return count
