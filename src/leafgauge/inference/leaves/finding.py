"""Which leaves a photo shows, each with its outline at the photo's resolution."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from leafgauge.core.errors import PhotoError
from leafgauge.core.logit_bytes import sigmoid
from leafgauge.inference.backdrop import Backdrop, find_backdrop
from leafgauge.inference.leaves.margins import with_green_from
from leafgauge.inference.leaves.numbering import parted
from leafgauge.inference.leaves.patches import Patch, find_patches
from leafgauge.inference.leaves.tissue import find_tissue, tissue_patches
from leafgauge.inference.leaves.zooms import finding_zoom, framing_zoom
from leafgauge.inference.views import View, Viewer
from leafgauge.inference.windows import Window

MAX_LEAVES = 1000
_MAX_CLOSER_LOOKS = 2  # Each closer look doubles the zoom.
# One leaf's view has at most the area of this many training photos. A slanted cereal leaf needs 100.
_MAX_FRAMES = 150
_MARGIN = 0.06  # A view has a margin of this many leaf widths around its leaf.
_CONTEXT_PX = 48  # Up to this many of the network's pixels are added to that margin.
_SAME_ZOOM = 1.15  # An earlier view is reused if its zoom is within this factor.
_MIN_WIDTH_PX, _CLEAR_WIDTH_PX = 8, 40  # These widths are in the photo's pixels.
# A patch is a leaf if the network marks this share of it as leaf, with this mean probability. Among foliage
# it must be surer, since no backdrop confirms the outline.
_MIN_CLAIMED, _MIN_CERTAINTY, _MIN_CERTAINTY_IN_FOLIAGE = 0.25, 0.6, 0.75
_MIN_SHOWN = 0.02  # A backdrop must show in this share of each half of the photo.
# If more of the tissue has the backdrop's colour and no leaf is found, the network alone finds them.
_MAX_ALIKE = 0.8
# A backdrop is ignored if the network takes more than this share of it for leaf.
_MAX_ON_GREEN, _MAX_ON_OTHERS = 0.1, 0.6
# A patch needs this share of the largest leaf's area. On a backdrop, a smaller one is a crumb unless it is
# wide enough to be clearly a leaf. Elsewhere it is foliage behind the subject.
_MIN_SHARE, _MIN_SHARE_IN_FOLIAGE = 0.04, 0.15


class Leaf(NamedTuple):
    patch: Patch
    view: View  # The leaf was found in this view.


def look_at(viewer: Viewer, patch: Patch, zoom: float, earlier: View) -> View:
    """Run the network on a patch at `zoom`, unless the `earlier` view has nearly that zoom."""
    is_compact = min(1.0, 4 * patch.width_px / max(patch.box.size_wh))  # A long leaf needs less context.
    margin = round(_MARGIN * patch.width_px + _CONTEXT_PX * is_compact / zoom) + 2
    window = patch.box.grown(margin, Window.whole(viewer.photo))
    zoom = min(zoom, math.sqrt(_MAX_FRAMES * viewer.config.scale.photo_px / window.area))
    if 1 / _SAME_ZOOM < zoom / earlier.zoom < _SAME_ZOOM:
        return earlier
    return viewer.look(window, zoom, partial(patch.is_near, margin))


def find_leaves(viewer: Viewer, overview: View) -> list[Leaf]:
    backdrop = find_backdrop(viewer.photo)
    if backdrop is None or backdrop.least_share < _MIN_SHOWN:
        return _leaves_on(viewer, overview, None)
    is_tissue = cv2.resize(overview.evidence.tissue, backdrop.is_shown.shape) > 0
    both = np.count_nonzero(is_tissue & backdrop.is_shown)
    # An evenly green leaf that fills the photo is as plain as paper.
    if both > (_MAX_ON_GREEN if backdrop.is_green else _MAX_ON_OTHERS) * np.count_nonzero(backdrop.is_shown):
        return _leaves_on(viewer, overview, None)
    leaves = _leaves_on(viewer, overview, backdrop)
    are_alike = both > _MAX_ALIKE * np.count_nonzero(is_tissue)
    return _leaves_on(viewer, overview, None) if are_alike and not leaves else leaves


def _leaves_on(viewer: Viewer, overview: View, backdrop: Backdrop | None) -> list[Leaf]:
    patches = find_patches(viewer.photo, overview, backdrop) if backdrop else _search(viewer, overview)
    leaves: list[Leaf] = []
    shared: list[Patch] = []  # The overview shows these patches well, so they are outlined together.
    largest_px = 0.0
    for patch in patches:
        if not _is_sizeable(patch, largest_px, backdrop):
            continue
        if backdrop:
            zoom = finding_zoom(patch, viewer.photo, overview, viewer.config.scale)
        else:  # Among foliage, only the view that suits the largest leaf tells the subject from the rest.
            zoom = framing_zoom(patches[0], overview, viewer.config.scale)
        view = look_at(viewer, patch, zoom, overview)
        if view is overview:
            shared.append(patch)
            cells = patch.over(overview.window, overview.evidence.leaf.shape[::-1])
            if cv2.mean(overview.evidence.leaf, cells)[0] > 0:
                largest_px = max(largest_px, patch.area_px)
            continue
        view = with_green_from(overview, view, viewer.photo) if backdrop else view
        found = list(_leaves_in(viewer, view, [patch], backdrop))
        largest_px = max([largest_px, *(leaf.patch.area_px for leaf in found)])
        leaves += found
        if len(leaves) > MAX_LEAVES:
            raise PhotoError(f"It shows over {MAX_LEAVES} leaves, which is the limit for a photo")
    if shared:
        leaves += _leaves_in(viewer, overview, shared, backdrop)
    largest_px = max((leaf.patch.area_px for leaf in leaves), default=0)
    return [leaf for leaf in leaves if _is_sizeable(leaf.patch, largest_px, backdrop)]


def _search(viewer: Viewer, view: View) -> list[Patch]:
    """Small leaves merge or vanish on a reduced copy, so look again while the photo has more to give."""
    assert viewer.config.scale.leaf_width_px
    patches = find_patches(viewer.photo, view, None)
    for _ in range(_MAX_CLOSER_LOOKS):
        seen_px = patches[0].width_px * view.zoom if patches else 0
        if view.zoom >= 1 or seen_px >= 0.6 * viewer.config.scale.leaf_width_px[0]:
            break
        view = viewer.look(view.window, min(1.0, 2 * view.zoom))
        patches = find_patches(viewer.photo, view, None) or patches
    return patches


def _is_sizeable(patch: Patch, largest_px: float, backdrop: Backdrop | None) -> bool:
    if backdrop is None:
        return patch.area_px >= _MIN_SHARE_IN_FOLIAGE * largest_px and patch.width_px >= _MIN_WIDTH_PX
    return patch.width_px >= (_MIN_WIDTH_PX if patch.area_px >= _MIN_SHARE * largest_px else _CLEAR_WIDTH_PX)


def _leaves_in(viewer: Viewer, view: View, own: list[Patch], backdrop: Backdrop | None) -> Iterator[Leaf]:
    """Yield the leaves within the `own` patches. Any neighbours in the view get views of their own."""
    grid_wh, said = view.evidence.leaf.shape[::-1], sigmoid(view.evidence.leaf)
    is_own = np.maximum.reduce([patch.over(view.window, grid_wh) for patch in own])
    least = _MIN_CERTAINTY if backdrop else _MIN_CERTAINTY_IN_FOLIAGE
    if cv2.minMaxLoc(said, is_own)[1] < least:
        return
    claimed = (view.evidence.leaf > 0).view(np.uint8)
    view, tissue = find_tissue(viewer, view, backdrop)
    for clump in tissue_patches(tissue, view):
        if cv2.mean(is_own, clump.over(view.window, grid_wh))[0] > 0.5:
            for patch in parted(clump, view, is_detached=backdrop is not None):
                cells = patch.over(view.window, grid_wh)
                is_claimed = cv2.mean(claimed, cells)[0] >= _MIN_CLAIMED
                if is_claimed and cv2.mean(said, cells & claimed)[0] >= least:
                    yield Leaf(patch, view)
