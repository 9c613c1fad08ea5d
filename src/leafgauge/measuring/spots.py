"""Telling apart small spots that touch, such as pustules, so that each is counted."""

import cv2
import numpy as np

from leafgauge.core.number_maps import nearest_numbers
from leafgauge.measuring.regions import Region, find_regions

_BOX_PX = range(40, 1_000_000)  # A smaller box can't hold two spots, and a larger one holds a blotch.
_SINGLE_SOLIDITY, _SPOT_SOLIDITY = 0.96, 0.88  # Solidity is the area over that of the convex hull.
# These are shares of the greatest distance from the lesion's edge.
_LEVELS = np.array([0.45, 0.62, 0.8], np.float32)[:, None, None]
_WAIST = 0.85  # A waist between two spots is at most this share of a spot's own radius.
_LEAST_RADIUS_PX = 2


def spots_in(lesion: Region) -> list[Region]:
    """A clump of round spots is cut at its waists. A single spot or a ragged blotch stays whole."""
    if lesion.width * lesion.height not in _BOX_PX or _solidity([lesion]) >= _SINGLE_SOLIDITY:
        return [lesion]
    mask = cv2.copyMakeBorder(lesion.mask(), 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    if (cores := _cores(cv2.distanceTransform(mask, cv2.DIST_L2, 5))) is None:
        return [lesion]
    numbers = nearest_numbers(cores) * mask
    origin_xy = lesion.x - 1, lesion.y - 1
    parts = [find_regions(numbers == number, origin_xy) for number in np.unique(cores)[1:]]
    spots = [part[0] for part in parts]
    is_clump = all(len(part) == 1 for part in parts) and _solidity(spots) >= _SPOT_SOLIDITY
    return spots if is_clump else [lesion]


def _cores(depth: np.ndarray) -> np.ndarray | None:
    """Number the spots' middles, at the distance from the edge that shows the most.

    Return None if there is just one.
    """
    levels = _LEVELS * depth.max()
    # All levels are labelled at once, stacked. The empty border keeps them apart.
    count, parts = cv2.connectedComponents((depth > levels).reshape(-1, depth.shape[1]).view(np.uint8))
    if count <= 1 + len(levels):
        return None
    parts, is_core = parts.reshape(-1, *depth.shape), np.zeros(count, bool)
    is_core[parts[depth >= np.maximum(levels / _WAIST, _LEAST_RADIUS_PX)]] = True
    level_of = np.zeros(count, int)
    level_of[parts] = np.arange(len(levels))[:, None, None]
    found = np.bincount(level_of[is_core], minlength=1)
    best = parts[found.argmax()]
    return best * is_core[best] if found.max() > 1 else None


def _solidity(regions: list[Region]) -> float:
    outlines = [region.outlines[0] for region in regions]
    hulls = map(cv2.convexHull, outlines)
    return sum(map(cv2.contourArea, outlines)) / (sum(map(cv2.contourArea, hulls)) or 1)
