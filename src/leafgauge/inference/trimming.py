"""The outlines of small lesions, from the photo's own pixels.

A network places an edge to within a pixel or so of its own, which on a pustule is a quarter of the area.
"""

import cv2
import numpy as np

from leafgauge.measuring.regions import find_regions

_MAX_SIDE_PX, _RIM_PX = 24, 1.5  # in the network's pixels
_MIN_CONTRAST = 40  # between a lesion's middle and the tissue around it, as a distance in RGB
_HEALTHY_SHARE = 0.45  # of that contrast; a rim pixel with less has the colour of the tissue around


def trim_small_lesions(lesion: np.ndarray, leaf: np.ndarray, photo: np.ndarray, zoom: float) -> None:
    """Clear, in `lesion`, the rim pixels of small distinct lesions that look like the healthy tissue."""
    rim_px = max(1, round(_RIM_PX / zoom))
    step = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * rim_px + 1,) * 2)
    for region in find_regions(lesion):
        if max(region.width, region.height) * zoom > _MAX_SIDE_PX:
            continue
        near = np.s_[
            max(0, region.y - rim_px) : region.y + region.height + rim_px,
            max(0, region.x - rim_px) : region.x + region.width + rim_px,
        ]
        marked, pixels = lesion[near], photo[near]
        middle = cv2.erode(marked.view(np.uint8), step).view(bool)
        around = leaf[near] & ~marked
        if not (middle.any() and around.any()):
            continue
        healthy = np.array(cv2.mean(pixels, around.view(np.uint8))[:3], np.float32)
        distance = np.linalg.norm(pixels - healthy, axis=2)
        if (contrast := distance[middle].mean()) >= _MIN_CONTRAST:
            own = cv2.fillPoly(
                np.zeros(marked.shape, np.uint8),
                region.outlines,
                (1,),
                offset=(-near[1].start, -near[0].start),
            )
            kept = (own & (middle | (distance >= _HEALTHY_SHARE * contrast))).view(bool)
            if cv2.connectedComponents(kept.view(np.uint8))[0] == 2:  # it stays one lesion
                marked[own.view(bool) & ~kept] = False
