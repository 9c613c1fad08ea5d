"""Recovering, on a plain backdrop, the tips and dead margins that a network takes for background."""

from dataclasses import replace

import cv2
import numpy as np

from leafgauge.inference.backdrop import Verdicts, has_plant_colour
from leafgauge.inference.evidence import Evidence
from leafgauge.inference.views import View
from leafgauge.measuring.regions import NEIGHBOURS, find_regions

_MISSED_LOGIT = 1.2  # Recovered tissue gets this logit, which is low enough to count as doubt.
_MAX_FILL = 0.87  # A piece that fills more of its smallest enclosing rectangle is a ruler, a label or tape.
_DEAD_HUE = 28  # This is yellow in OpenCV's HSV. Tissue with a hue up to it counts as dead.
_LEAF_GREEN = (_DEAD_HUE + 4, 80, 25), (75, 255, 255)
_MIN_CHROMA = 16  # A deep shadow has less colour than this.
_MAX_FADING_SHARE = 0.35  # A piece is a shadow if more than this share of its outer edge fades gradually.


def with_green_from(overview: View, view: View, photo: np.ndarray) -> View:
    """Add to a close view the green pixels that the overview calls leaf.

    From close by, an evenly green blade looks like tape, but the overview sees its shape.
    """
    own = view.evidence.leaf
    grid_wh = own.shape[::-1]
    afar = overview.window.warp(
        overview.evidence.leaf, view.window, grid_wh, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE
    )
    hsv = cv2.cvtColor(cv2.resize(view.window.of(photo), grid_wh), cv2.COLOR_RGB2HSV)
    is_green = cv2.inRange(hsv, *_LEAF_GREEN) > 0
    return replace(view, evidence=replace(view.evidence, leaf=np.where(is_green, np.maximum(own, afar), own)))


def with_missed_tissue(
    evidence: Evidence, cells: np.ndarray, verdicts: Verdicts, *, dead_too: bool
) -> Evidence:
    """Add the pieces that have a plant's colours, adjoin a leaf, and end sharply, as no shadow does.

    Anything brown that runs out of the view is left alone, since it may be a finger or the table.
    """
    # Noise would hide the hue of dark tissue.
    is_claimed, cells = evidence.tissue > 0, cv2.medianBlur(cells, 3)
    hue, saturation, value = cv2.split(cv2.cvtColor(cells, cv2.COLOR_RGB2HSV))
    is_coloured = has_plant_colour(cells) & (cv2.multiply(saturation, value, scale=1 / 255) >= _MIN_CHROMA)
    unclaimed = cv2.medianBlur((is_coloured & verdicts.is_object).view(np.uint8), 3) & ~is_claimed
    if not (pieces := find_regions(cv2.morphologyEx(unclaimed, cv2.MORPH_OPEN, NEIGHBOURS))):
        return evidence
    is_dead = hue <= _DEAD_HUE
    by_leaf, by_backdrop = (
        cv2.dilate(mask.view(np.uint8), NEIGHBOURS, iterations=2) for mask in (is_claimed, verdicts.is_bare)
    )
    missed, (height, width) = np.zeros_like(unclaimed), unclaimed.shape
    for piece in pieces:
        mask = piece.mask()
        rim = cv2.drawContours(np.zeros_like(mask), piece.outlines, 0, (1,), offset=(-piece.x, -piece.y))
        free = rim & (1 - piece.crop(by_leaf))
        runs_out = 0 in (piece.x, piece.y, width - piece.x - piece.width, height - piece.y - piece.height)
        outline = piece.outlines[0]
        is_box = cv2.contourArea(outline) > _MAX_FILL * np.prod(cv2.minAreaRect(outline)[1])
        is_mostly_dead = cv2.mean(piece.crop(is_dead).view(np.uint8), mask)[0] > 0.5
        if is_mostly_dead and (runs_out or is_box or not dead_too):
            continue
        if (rim > free).any() and cv2.mean(1 - piece.crop(by_backdrop), free)[0] <= _MAX_FADING_SHARE:
            piece.crop(missed)[:] |= mask
    is_missed = (cv2.dilate(missed, NEIGHBOURS) & (unclaimed | is_claimed)).view(bool)
    leaf, lesion = (
        np.where(marked, np.maximum(plane, _MISSED_LOGIT), plane)
        for marked, plane in ((is_missed, evidence.leaf), (is_missed & is_dead, evidence.lesion))
    )
    return replace(evidence, leaf=leaf, lesion=lesion)
