"""The parts of a photo that may hold leaves, roughly."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from leafgauge.inference.backdrop import Backdrop, has_plant_colour
from leafgauge.inference.leaves.width import mean_width
from leafgauge.inference.views import View
from leafgauge.inference.windows import Window
from leafgauge.measuring.regions import NEIGHBOURS, find_regions

_MAX_GRID_PX = 500**2
_MIN_CELLS = 9
_SURE_LOGIT = 1.0
# A single leaf's greatest and usual widths are given in radii of the largest circle that fits into it.
_MAX_RADII, _USUAL_RADII = 3.5, 2.0


@dataclass(frozen=True, eq=False)
class Patch:
    """A leaf, a clump of them, or some other thing."""

    box: Window  # This is in the photo's pixels.
    mask: np.ndarray  # uint8 ones and zeros, over the box at any resolution
    max_width_px: float = math.inf

    @cached_property
    def area_px(self) -> float:
        return cv2.countNonZero(self.mask) * self.box.area / self.mask.size

    @cached_property
    def width_px(self) -> float:
        return min(self.max_width_px, mean_width(self.mask) * math.sqrt(self.box.area / self.mask.size))

    def over(self, window: Window, grid_wh: tuple[int, ...]) -> np.ndarray:
        """Return the mask on a grid that is laid over `window`."""
        return self.box.warp(self.mask, window, grid_wh, cv2.INTER_NEAREST, cv2.BORDER_CONSTANT)

    def is_near(self, margin: int, window: Window) -> bool:
        near = window.grown(margin, self.box).moved(-self.box.x0, -self.box.y0)
        if min(near.size_wh) <= 0:
            return False
        return bool(Window.whole(self.mask).part(near, self.box.size_wh).of(self.mask).any())


def patches_of(marked: np.ndarray, window: Window, min_cells: float = 1) -> Iterator[Patch]:
    """Yield the regions of a grid that is laid over `window`."""
    for region in find_regions(marked):
        if region.width * region.height >= min_cells and cv2.countNonZero(mask := region.mask()) >= min_cells:
            yield Patch(window.part(Window.around(region), marked.shape[::-1]), mask)


def find_patches(photo: np.ndarray, overview: View, backdrop: Backdrop | None) -> list[Patch]:
    """Return the patches that may be leaves, the largest first.

    A backdrop also reveals narrow leaves and dead tips, which the network misses on a reduced copy.
    """
    tissue, whole = overview.evidence.tissue, overview.window
    if backdrop is None:
        patches = list(patches_of(tissue > 0, whole, _MIN_CELLS))
    else:
        zoom = min(0.5, math.sqrt(_MAX_GRID_PX / whole.area))
        cells = cv2.resize(photo, (math.ceil(zoom * whole.x1), math.ceil(zoom * whole.y1)))
        is_bare, is_object, is_darker = backdrop.judge(cells, whole)
        is_seen = cv2.resize(tissue, is_bare.shape[::-1]) > _SURE_LOGIT
        # A gleam differs from the backdrop too, and would join the leaves that lie across it.
        is_plant = (is_object & has_plant_colour(cells)) | (is_seen & ~is_bare)
        marked = is_plant | (is_object & is_darker)
        found = patches_of(marked, whole, _MIN_CELLS)
        patches = [_narrowed(one, whole, is_plant) for one in found if backdrop.carries(one.box, one.mask)]
    return sorted(patches, key=lambda patch: -patch.area_px)


def _narrowed(patch: Patch, whole: Window, is_plant: np.ndarray) -> Patch:
    """Limit the width of narrow leaves that cross or share a shadow, lest they pass for one broad leaf."""
    grid_wh = patch.mask.shape[::-1]
    plant = whole.warp(is_plant.view(np.uint8), patch.box, grid_wh, cv2.INTER_NEAREST, cv2.BORDER_REPLICATE)
    if cv2.mean(plant, patch.mask)[0] < 0.5:
        return patch
    solid = cv2.morphologyEx(np.pad(plant & patch.mask, 2), cv2.MORPH_CLOSE, NEIGHBOURS)
    radius = cv2.distanceTransform(solid, cv2.DIST_L2, 3).max() * math.sqrt(patch.box.area / patch.mask.size)
    is_single = patch.width_px <= _MAX_RADII * radius
    return patch if is_single else Patch(patch.box, patch.mask, _USUAL_RADII * float(radius))
