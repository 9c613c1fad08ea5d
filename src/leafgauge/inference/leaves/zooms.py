"""The scale at which a leaf is shown to the network. It changes smoothly with its width and detail."""

import math

import numpy as np

from leafgauge.inference.detail import detail_zoom
from leafgauge.inference.leaves.patches import Patch
from leafgauge.inference.views import View
from leafgauge.model_folder.config import Scale

_MAX_ZOOM, _LITTLE_LARGER = 6.0, 2.0
_LITTLE_CLOSER = 2.2
_MAX_LEAF_PX = 200_000  # A leaf is reduced to about this many of the network's pixels.
# So that its pustules stay visible, a long leaf that is reduced keeps this share of its zoom, and stays this
# many times as wide as the narrow training leaves.
_LEAST_LONG_SHARE, _LEAST_LONG_WIDTH = 0.7, 2
# An enlarged photo is seen at the detail that it holds, and a fairly sharp one at its own resolution.
_ZOOM_BY_DETAIL = (0, 0.3, 0.6), (0, 0.22, 1)


def framing_zoom(patch: Patch, overview: View, scale: Scale) -> float:
    """Return the zoom at which a patch looks as the training leaves did.

    That is the overview's zoom if it fits already, and otherwise the one that gives the usual width.
    """
    assert scale.leaf_width_px
    (narrow, usual, wide), seen_px = scale.leaf_width_px, patch.width_px * overview.zoom
    is_trained = np.interp(seen_px, (0.6 * narrow, narrow, wide, 1.5 * wide), (0, 1, 1, 0))
    # A narrow leaf that doesn't fill the frame, as narrow training leaves did, is only far away.
    filled = max(patch.box.size_wh) / max(overview.window.size_wh)
    is_close = np.interp(max(filled / 0.6, seen_px / (0.75 * usual)), (0.75, 1), (0, 1))
    # A model that knows leaves of many widths gains nothing from a blurred, enlarged one.
    most = (
        max(overview.zoom, _LITTLE_LARGER, narrow / patch.width_px) if scale.fine_leaf_width_px else math.inf
    )
    if scale.fine_leaf_width_px:
        most = min(most, max(_by_area(patch, scale), _LEAST_LONG_WIDTH * narrow / patch.width_px))
    return min(
        _MAX_ZOOM, most, overview.zoom * float(usual / seen_px) ** float(1 - min(is_trained, is_close))
    )


def finding_zoom(patch: Patch, photo: np.ndarray, overview: View, scale: Scale) -> float:
    """Return the zoom for outlining a patch. If lesions need only a little more, one view serves both."""
    zoom = framing_zoom(patch, overview, scale)
    is_near = overview.zoom < zoom < _finest(patch, scale) < _LITTLE_CLOSER * zoom
    return lesion_zoom(patch, photo, zoom, scale) if is_near else zoom


def lesion_zoom(leaf: Patch, photo: np.ndarray, zoom: float, scale: Scale) -> float:
    """Return `zoom` or a closer one, as far as the model was trained for it and the photo has the detail."""
    finest = _finest(leaf, scale)
    if finest <= zoom:
        return zoom
    return max(zoom, min(finest, float(np.interp(detail_zoom(leaf.box.of(photo)), *_ZOOM_BY_DETAIL))))


def _finest(patch: Patch, scale: Scale) -> float:
    return min(1.0, (scale.fine_leaf_width_px or 0) / patch.width_px, _by_area(patch, scale))


def _by_area(patch: Patch, scale: Scale) -> float:
    """Limit the zoom by area: at a broad leaf's width, a cereal leaf has ten times its pixels."""
    least = _LEAST_LONG_SHARE * min(1.0, (scale.fine_leaf_width_px or 0) / patch.width_px)
    return max(least, math.sqrt(_MAX_LEAF_PX / patch.area_px))
