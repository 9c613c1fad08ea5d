"""Mapping the lesions of a crop stand, at a working scale chosen for each photo."""

import math
from dataclasses import replace

import cv2
import numpy as np

from leafgauge.core.prediction import Prediction
from leafgauge.inference.backdrop import find_backdrop
from leafgauge.inference.detail import detail_zoom
from leafgauge.inference.doubt import doubt_flags, lesion_doubt
from leafgauge.inference.painting import Canvas
from leafgauge.inference.views import View, Viewer
from leafgauge.inference.windows import Window
from leafgauge.model_folder.config import Scale

ZOOM_SPREAD = 3.0  # Training shows every photo up to this many times larger and smaller.
# A photo is seen a little finer than its detail, or past this area a little coarser.
_FULL_DETAIL_PX, _MOST_DETAIL, _LEAST_DETAIL = 5e6, 1.25, 0.8
_CLEARLY_MORE = 1.7  # For an enlarged photo, the estimate of detail can be too high by this factor.
_MAX_ENLARGING = 1.4  # A photo that is smaller than the training photos is enlarged by at most this factor.
_MIN_JUDGED_PX = 100  # Fewer lesion pixels than this say nothing of the scale.
_MAX_GRAIN = 9.5  # A backdrop varies by fewer grey levels than this, and mud and water by more.
_MIN_SHOWN = 0.2  # A backdrop that surrounds its leaves shows in this share of each half of the photo.


def working_zoom(photo: np.ndarray, scale: Scale) -> float:
    """Choose the zoom by the photo's detail and not its size, so that an enlarged copy is seen the same."""
    if scale.native:
        return 1.0
    area = photo.shape[0] * photo.shape[1]
    framed = min(_MAX_ENLARGING, math.sqrt(scale.photo_px / area))
    if framed * _CLEARLY_MORE >= 1 or (detail := detail_zoom(photo)) < _CLEARLY_MORE * framed:
        return framed
    return max(_LEAST_DETAIL * detail, min(1.0, _MOST_DETAIL * detail, math.sqrt(_FULL_DETAIL_PX / area)))


def lesion_width(lesion: np.ndarray) -> float | None:
    """Return 4 x area / perimeter, which is a round spot's diameter, or None for too few pixels."""
    if (area := np.count_nonzero(lesion)) < _MIN_JUDGED_PX:
        return None
    outlines, _ = cv2.findContours(lesion.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return 4 * area / sum(cv2.arcLength(outline, True) + 4 for outline in outlines)


def shows_detached_leaves(photo: np.ndarray) -> bool:
    """Whether the photo has a plain backdrop. A green one may be a leaf that fills the frame, so is none."""
    backdrop = find_backdrop(photo)
    if backdrop is None or backdrop.is_green:
        return False
    return backdrop.least_share >= _MIN_SHOWN and backdrop.grain < _MAX_GRAIN


def framing_flags(photo: np.ndarray, *, in_range: bool) -> list[str]:
    flags = {"detached_leaves": shows_detached_leaves(photo), "out_of_scale": not in_range}
    return [flag for flag, is_raised in flags.items() if is_raised]


def predict(viewer: Viewer, zoom: float | None) -> Prediction:
    config, whole = viewer.config, Window.whole(viewer.photo)
    view = viewer.look(whole, zoom or working_zoom(viewer.photo, config.scale))
    width, trained = _found_width(view), config.scale.lesion_width_px
    if not (zoom or config.scale.native) and width and trained and width > 2 * trained[1]:
        # The photo was taken from much closer than any training photo, so it is reduced.
        view = viewer.look(whole, view.zoom * trained[1] / width)
        width = _found_width(view)
    in_range = _within(width, trained, ZOOM_SPREAD) and _within(
        whole.area * view.zoom**2, config.scale.framing_px, ZOOM_SPREAD**2
    )
    found = lesions_alone(viewer, view)
    flags = framing_flags(viewer.photo, in_range=in_range)
    return replace(found, flags=(*flags, *found.flags), zoom=view.zoom)


def lesions_alone(viewer: Viewer, view: View) -> Prediction:
    """What a model that knows no leaves makes of a view of the whole photo."""
    canvas = Canvas(viewer.photo, viewer.config)
    canvas.paint_lesions(view)
    doubt, strangeness = lesion_doubt(view.evidence), view.evidence.strangeness
    return Prediction(
        canvas.class_map,
        canvas.confidence,
        flags=tuple(doubt_flags(doubt, strangeness, viewer.config.thresholds)),
        doubt=doubt,
        strangeness=strangeness,
        smallest_lesion_px=canvas.smallest_lesion_px(view),
    )


def _found_width(view: View) -> float | None:
    """Return the lesions' width in the network's pixels."""
    width = lesion_width(view.evidence.lesion > 0)
    return width and width * view.zoom * math.sqrt(view.window.area / view.evidence.lesion.size)


def _within(value: float | None, trained: tuple[float, float] | None, spread: float) -> bool:
    return value is None or trained is None or trained[0] / spread <= value <= trained[1] * spread
