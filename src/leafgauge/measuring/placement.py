"""How a leaf lies in its photo: against the frame, against other leaves, and around holes."""

import cv2
import numpy as np

from leafgauge.measuring.flags import CUT_BY_EDGE, LEAVES_TOUCHING
from leafgauge.measuring.regions import Region

# Of the square root of the leaf's area: a stalk that runs out of the photo stays below it.
_CUT_LENGTH = 0.15
_WIDEST_SEAM_PX = 3  # models leave about two pixels of background between leaves that touch


def placement_flags(class_map: np.ndarray, leaf: Region, mask: np.ndarray, area_px: int) -> list[str]:
    is_cut = _length_on_edge(class_map, leaf, mask) > _CUT_LENGTH * area_px**0.5
    is_touching = _touches_another(class_map, leaf, area_px)
    return [flag for flag, is_up in ((CUT_BY_EDGE, is_cut), (LEAVES_TOUCHING, is_touching)) if is_up]


def hole_px(class_map: np.ndarray, leaf: Region) -> int:
    if len(leaf.outlines) == 1:
        return 0
    whole = Region(leaf.x, leaf.y, leaf.width, leaf.height, leaf.outlines[:1]).mask()
    return int(np.count_nonzero(whole > leaf.crop(class_map)))


def _length_on_edge(class_map: np.ndarray, leaf: Region, mask: np.ndarray) -> int:
    height, width = class_map.shape
    sides = (
        (leaf.y == 0, mask[0]),
        (leaf.y + leaf.height == height, mask[-1]),
        (leaf.x == 0, mask[:, 0]),
        (leaf.x + leaf.width == width, mask[:, -1]),
    )
    return sum(int(np.count_nonzero(side)) for touches, side in sides if touches)


def _touches_another(class_map: np.ndarray, leaf: Region, area_px: int) -> bool:
    reach = _WIDEST_SEAM_PX + 1
    x, y = max(0, leaf.x - reach), max(0, leaf.y - reach)
    around = class_map[y : leaf.y + leaf.height + reach, x : leaf.x + leaf.width + reach]
    if np.count_nonzero(around) == area_px:
        return False
    mask = Region(x, y, around.shape[1], around.shape[0], leaf.outlines).mask()
    near = cv2.dilate(mask, np.ones((2 * reach + 1,) * 2, np.uint8))
    return bool(np.count_nonzero(around * near) > area_px)
