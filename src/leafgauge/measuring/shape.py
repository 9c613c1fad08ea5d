"""The size and shape of one region."""

import math
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from leafgauge.measuring.regions import Region

# These are the midpoints of a pixel's four edges, in half pixels from its centre.
_EDGE_MIDPOINTS = np.array([[1, 0], [-1, 0], [0, 1], [0, -1]], np.int32)


class Shape(NamedTuple):
    area_px: int
    x: float
    y: float
    diameter_px: float  # The diameter of the circle with the same area.
    major_axis_px: float  # The axes are those of the ellipse with the same second moments.
    minor_axis_px: float
    eccentricity: float
    solidity: float
    perimeter_px: float  # It runs through the centres of the border pixels, holes included.
    circularity: float | None  # It is None for a single pixel, which has no perimeter.


def first_moments(mask: np.ndarray) -> dict[str, float]:
    """Compute only the moments that area and centroid need, in a tenth of the time of `cv2.moments`."""
    columns, rows = (cv2.reduce(mask, axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel() for axis in (0, 1))
    m10, m01 = (float(sums @ np.arange(len(sums))) for sums in (columns, rows))
    return {"m00": float(rows.sum()), "m10": m10, "m01": m01}


def centroid(region: Region, moments: dict[str, float]) -> tuple[float, float]:
    return region.x + moments["m10"] / moments["m00"], region.y + moments["m01"] / moments["m00"]


def axes(xx: float, xy: float, yy: float) -> tuple[float, float]:
    """Return the major and minor axes of the ellipse with this covariance."""
    mean = (xx + yy) / 2
    spread = min(mean, math.hypot((xx - yy) / 2, xy))
    return 4 * math.sqrt(mean + spread), 4 * math.sqrt(mean - spread)


def perimeter(outlines: list[np.ndarray]) -> float:
    return sum([cv2.arcLength(outline, True) for outline in outlines])


def shape_of(region: Region, moments: dict[str, float], convex_area_px: int) -> Shape:
    """Measure a region's shape, given the `moments` of its mask."""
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
        solidity=area / convex_area_px,
        perimeter_px=around,
        circularity=4 * math.pi * area / around**2 if around else None,
    )


def convex_areas_px(regions: list[Region]) -> list[int]:
    """Count the pixels in each region's convex hull, as scikit-image does.

    For all regions at once, since a loop over each one's rows would cost more than all its other measures.
    """
    if not regions:
        return []
    ends = np.cumsum([4 * len(region.outlines[0]) for region in regions]).tolist()
    points = (2 * np.concatenate([region.outlines[0] for region in regions]) + _EDGE_MIDPOINTS).reshape(-1, 2)
    hulls = [cv2.convexHull(points[start:end]) for start, end in pairwise([0, *ends])]
    sizes = np.array([len(hull) for hull in hulls])
    firsts = np.cumsum(sizes) - sizes
    x1, y1 = np.concatenate(hulls)[:, 0].T.astype(np.int64)  # Each edge runs from (x0, y0) to (x1, y1).
    previous = np.arange(len(x1)) - 1
    previous[firsts] += sizes
    x0, y0 = x1[previous], y1[previous]
    # List the rows that each edge crosses.
    top, bottom = (np.minimum(y0, y1) + 1) // 2, (np.maximum(y0, y1) + 1) // 2
    crossed = bottom - top
    edge = np.repeat(np.arange(len(x1)), crossed)
    row = np.arange(len(edge)) - (np.cumsum(crossed) - bottom)[edge]
    rise = (y1 - y0)[edge]
    # A row holds floor(right) - ceil(left) + 1 pixels. With y downwards, edges that descend are on the right.
    counts = (x0[edge] * rise + (x1 - x0)[edge] * (2 * row - y0[edge])) // (2 * np.abs(rise)) + (rise > 0)
    return np.add.reduceat(np.bincount(edge, counts, len(x1)), firsts).astype(int).tolist()
