"""Deciding what is plant. On a plain backdrop, the photo's own colours draw the outline and the holes."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from leafgauge.core.logit_bytes import STEPS_A_LOGIT, ZERO
from leafgauge.inference.backdrop import Backdrop, has_plant_colour
from leafgauge.inference.leaves.colour_fit import ColourFit, fit_colours
from leafgauge.inference.leaves.margins import with_missed_tissue
from leafgauge.inference.leaves.patches import Patch
from leafgauge.inference.views import View, Viewer
from leafgauge.inference.windows import Window
from leafgauge.measuring.regions import NEIGHBOURS, find_regions

# The network's logits are capped, so that a clear colour can overrule them, above all in a hole.
_MAX_LOGIT, _MAX_LOGIT_ON_BARE = 4.0, 1.0
_LEANING_LOGIT = -2.0
_MIN_PIECE_PX, _MIN_HOLE_PX = 60, 6  # These areas are in the network's pixels.
_STRIP_PX = 2**16


def find_tissue(viewer: Viewer, view: View, backdrop: Backdrop | None) -> tuple[View, np.ndarray]:
    """Return the view with what the network missed, and a mask of its tissue at the photo's resolution."""
    if backdrop:
        pixels = view.window.of(viewer.photo)
        cells = cv2.resize(pixels, view.evidence.leaf.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        verdicts = backdrop.judge(cells, view.window)
        dead_too = not viewer.config.thresholds.knows_dead_margins
        view = replace(view, evidence=with_missed_tissue(view.evidence, cells, verdicts, dead_too=dead_too))
        logits = view.evidence.tissue
        # The network may claim a hole, so only what surely differs from the backdrop shows a leaf's colours.
        is_leaf = _inside(logits > 0) & _inside(~verdicts.is_bare)
        # Where the network only leans against a part of an object, that part's colour decides.
        is_other = _inside(logits <= 0) & ~(
            verdicts.is_object & has_plant_colour(cells) & (logits > _LEANING_LOGIT)
        )
        if is_leaf.any() and is_other.any():
            most = np.where(
                cv2.medianBlur(verdicts.is_bare.view(np.uint8), 5),
                np.float32(_MAX_LOGIT_ON_BARE),
                np.float32(_MAX_LOGIT),
            )
            steps = view.logits_over(np.clip(logits, -_MAX_LOGIT, most), view.window)
            return view, _joint_verdict(steps, fit_colours(cells, is_leaf, is_other), pixels)
    return view, view.above_zero(view.evidence.tissue, view.window)


def _inside(mask: np.ndarray) -> np.ndarray:
    return cv2.erode(mask.view(np.uint8), NEIGHBOURS).view(bool)


def _joint_verdict(steps: np.ndarray, colours: ColourFit, pixels: np.ndarray) -> np.ndarray:
    """Add the colours' logits to the network's, in strips that fit the processor's cache."""
    tissue, rows = np.empty(steps.shape, bool), 1 + _STRIP_PX // steps.shape[1]
    for top in range(0, len(steps), rows):
        strip = np.s_[top : top + rows]
        np.greater(colours.logits(pixels[strip]) * STEPS_A_LOGIT + steps[strip], ZERO, out=tissue[strip])
    return tissue


def tissue_patches(tissue: np.ndarray, view: View) -> Iterator[Patch]:
    """Yield the regions of tissue. A gap too small to be a hole is a glint or a speck, and is filled."""
    least_px, least_hole_px = (area / view.zoom**2 for area in (_MIN_PIECE_PX, _MIN_HOLE_PX))
    for region in find_regions(tissue, view.window[:2]):
        if region.width * region.height >= least_px:
            holes = [hole for hole in region.outlines[1:] if cv2.contourArea(hole) >= max(least_hole_px, 12)]
            yield Patch(Window.around(region), replace(region, outlines=[region.outlines[0], *holes]).mask())
