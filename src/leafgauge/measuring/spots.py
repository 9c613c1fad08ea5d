"""Telling apart small spots that touch, such as pustules, so that each is counted."""

import cv2
import numpy as np

from leafgauge.core.number_maps import nearest_numbers
from leafgauge.measuring.regions import Region, numbered_regions

_LEAST_SIDE_PX, _MOST_BOX_PX = 8, 1_000_000
_SINGLE_SOLIDITY, _SPOT_SOLIDITY = 0.95, 0.88  # area over that of the convex hull
_LEVELS = (0.35, 0.5, 0.65, 0.8)  # of the greatest depth, at which a waist is looked for
_WAIST = 0.85  # of a spot's own radius, at most
_LEAST_RADIUS_PX = 2


def spots_in(lesion: Region) -> list[Region]:
    """A clump of round spots is cut at its waists. A single spot or a ragged blotch stays whole."""
    is_sized = (
        max(lesion.width, lesion.height) >= _LEAST_SIDE_PX and lesion.width * lesion.height <= _MOST_BOX_PX
    )
    if not is_sized or _solidity([lesion]) >= _SINGLE_SOLIDITY:
        return [lesion]
    mask = lesion.mask()
    depth = cv2.distanceTransform(np.pad(mask, 1), cv2.DIST_L2, 5)[1:-1, 1:-1]
    count, cores = max((_cores(depth, share * depth.max()) for share in _LEVELS), key=lambda found: found[0])
    if count < 2:
        return [lesion]
    spots = list(numbered_regions(nearest_numbers(cores) * mask))
    if _solidity(spots) < _SPOT_SOLIDITY:
        return [lesion]
    return [spot.moved(lesion.x, lesion.y) for spot in spots]


def _cores(depth: np.ndarray, level: float) -> tuple[int, np.ndarray]:
    """The parts that are deeper than `level`, and clearly so somewhere: how many, and their numbers."""
    count, parts = cv2.connectedComponents((depth > level).view(np.uint8))
    is_core = np.zeros(count, bool)
    is_core[parts[depth >= max(level / _WAIST, _LEAST_RADIUS_PX)]] = True
    return int(is_core.sum()), parts * is_core[parts]


def _solidity(regions: list[Region]) -> float:
    outlines = [region.outlines[0] for region in regions]
    return sum(map(cv2.contourArea, outlines)) / (
        sum(cv2.contourArea(cv2.convexHull(one)) for one in outlines) or 1
    )
