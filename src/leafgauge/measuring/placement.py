"""How a leaf lies in its photo: against the frame, against other leaves, and around holes."""

import cv2
import numpy as np

from leafgauge.measuring.flags import CUT_BY_EDGE, LEAVES_TOUCHING
from leafgauge.measuring.masks import Masks
from leafgauge.measuring.regions import NEIGHBOURS, Region, find_regions

# Of the square root of the leaf's area: a stalk that runs out of the photo stays below it.
_CUT_LENGTH = 0.15
_TAG_GRID_PX = 200  # along a leaf's box: fine enough to find the middle of a cereal leaf


def placement_flags(masks: Masks, leaf: Region, mask: np.ndarray, area_px: int) -> list[str]:
    is_cut = _length_on_edge(masks.class_map, leaf, mask) > _CUT_LENGTH * area_px**0.5
    is_touching = touches_another(masks, leaf)
    return [flag for flag, is_up in ((CUT_BY_EDGE, is_cut), (LEAVES_TOUCHING, is_touching)) if is_up]


def touches_another(masks: Masks, leaf: Region) -> bool:
    if masks.leaf_map is None:
        return False
    around = leaf.widened(masks.leaf_map.shape)
    mask = around.mask()
    return bool(np.any(around.crop(masks.class_map) * (cv2.dilate(mask, NEIGHBOURS) - mask)))


def hole_px(class_map: np.ndarray, leaf: Region, mask: np.ndarray) -> int:
    """Background that this leaf alone encloses. A gap between leaves that touch is no hole."""
    if len(leaf.outlines) == leaf.pieces:
        return 0
    enclosed = np.zeros_like(mask)
    for outline in leaf.outlines[leaf.pieces :]:
        cv2.fillPoly(enclosed, [outline], (1,), offset=(-leaf.x, -leaf.y))
    enclosed = (enclosed > mask).view(np.uint8)
    for other in find_regions(enclosed * leaf.crop(class_map)):  # a leaf inside a hole has its own holes
        cv2.fillPoly(enclosed, other.outer_outlines, (0,))
    return cv2.countNonZero(enclosed)


def innermost_point(leaf: Region) -> tuple[int, int]:
    """The x and y at which a leaf's number can't be taken for a neighbour's."""
    step = 1 + max(leaf.width, leaf.height) // _TAG_GRID_PX
    depth = cv2.distanceTransform(np.pad(leaf.mask()[::step, ::step], 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    row, column = divmod(int(depth.argmax()), depth.shape[1])
    return leaf.x + column * step, leaf.y + row * step


def _length_on_edge(class_map: np.ndarray, leaf: Region, mask: np.ndarray) -> int:
    height, width = class_map.shape
    sides = (
        (leaf.y == 0, mask[0]),
        (leaf.y + leaf.height == height, mask[-1]),
        (leaf.x == 0, mask[:, 0]),
        (leaf.x + leaf.width == width, mask[:, -1]),
    )
    return sum(int(np.count_nonzero(side)) for touches, side in sides if touches)
