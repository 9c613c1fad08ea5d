"""How a leaf lies in its photo: against the frame, against other leaves, and around holes."""

import cv2
import numpy as np

from leafgauge.measuring.flags import CUT_BY_EDGE, LEAVES_TOUCHING
from leafgauge.measuring.masks import Masks
from leafgauge.measuring.regions import NEIGHBOURS, Region, find_regions

# A leaf is cut if it lies along the photo's edge for this share of the square root of its area. A stalk that
# runs out of the photo stays below that.
_CUT_LENGTH = 0.15
# A leaf's box is sampled this many times along its length, enough to find a cereal leaf's middle.
_TAG_GRID_PX = 200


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
    """Count the background pixels that this leaf alone encloses. A gap between touching leaves is no hole."""
    if len(leaf.outlines) == leaf.pieces:
        return 0
    enclosed = np.zeros_like(mask)
    for outline in leaf.outlines[leaf.pieces :]:
        cv2.fillPoly(enclosed, [outline], (1,), offset=(-leaf.x, -leaf.y))
    enclosed = (enclosed > mask).view(np.uint8)
    # A leaf that lies inside a hole counts its own holes.
    for other in find_regions(enclosed * leaf.crop(class_map)):
        cv2.fillPoly(enclosed, other.outer_outlines, (0,))
    return cv2.countNonZero(enclosed)


def innermost_point(leaf: Region) -> tuple[int, int]:
    """Return the x and y deepest inside a leaf, where its number can't be taken for a neighbour's."""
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
