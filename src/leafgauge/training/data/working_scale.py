"""The scale at which a set's photos are shown to the network."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from leafgauge.core.classes import Classes
from leafgauge.inference.leaves.width import labelled_leaf_width
from leafgauge.inference.stands.canopy import working_zoom
from leafgauge.inference.windows import network_size
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.labels.sample import Sample
from leafgauge.model_folder.config import Scale
from leafgauge.photos.resizing import resized
from leafgauge.training.data.strokes import outlined_class_map

_MAX_LEAF_WIDTH_PX = 160  # Wider leaves are reduced, since more pixels cost time and add little.
_MAX_PHOTO_PX = 2048**2
_MAX_LEAFLESS_PHOTO_PX = 512**2
_MAX_CANOPY_FRAME_PX = 640**2
_PEEKED_PHOTOS = 24


@dataclass(frozen=True)
class Framing:
    photo_px: int
    leaf_width_px: float | None = None  # The width of a typical leaf, in a photo of `photo_px` pixels.
    fine_leaf_width_px: float | None = None

    def applied(self, sample: Sample) -> Sample:
        return _at_area(sample, self._area_for(sample.class_map))

    def _area_for(self, class_map: np.ndarray) -> float:
        """Choose a photo's area in pixels.

        One that is framed unlike the rest, such as a scan among single leaves, is scaled by its leaves'
        width.
        """
        if not self.leaf_width_px or not (width := labelled_leaf_width(class_map)):
            return self.photo_px
        if self.fine_leaf_width_px:  # Keep as much detail as measuring could ask for. The batches reduce it.
            fine_px = class_map.size * min(1, self.fine_leaf_width_px / width) ** 2
            return min(max(fine_px, self.photo_px), _MAX_PHOTO_PX)
        fitting_px = class_map.size * (self.leaf_width_px / width) ** 2
        if 1 / 4 <= fitting_px / self.photo_px <= 4:
            return self.photo_px
        return min(fitting_px, max(class_map.size, self.photo_px), _MAX_PHOTO_PX)


@dataclass(frozen=True)
class CanopyFraming:
    scale: Scale
    relabel: np.ndarray  # This table maps the labels' class indices to the model's.

    def applied(self, sample: Sample) -> Sample:
        if not self.scale.native:
            sample = _at_area(sample, sample.class_map.size * working_zoom(sample.photo, self.scale) ** 2)
        return Sample(sample.photo, cv2.LUT(sample.class_map, self.relabel), unmarked=sample.unmarked)


def choose_canopy_framing(
    photos: Sequence[LabelledPhoto], classes: Classes, long_side: int | None, *, native: bool
) -> CanopyFraming:
    """Choose the working scale of canopy photos, for a model with these `classes`."""
    sizes = np.array([photo.size_wh for photo in photos], float)
    usual_px = min(statistics.median_high(sizes.prod(1)), _MAX_CANOPY_FRAME_PX)
    photo_px = _area_with(long_side, sizes) if long_side else usual_px
    return CanopyFraming(
        Scale(photo_px=round(photo_px), native=native), photos[0].legend.classes.indices_in(classes)
    )


def choose_framing(
    photos: Sequence[LabelledPhoto], classes: Classes, long_side: int | None, fine_width: int | None = None
) -> Framing:
    sizes = np.array([photo.size_wh for photo in photos], float)
    peeked = photos[:: max(1, len(photos) // _PEEKED_PHOTOS)] if classes.has_leaf else []
    class_maps = map(outlined_class_map, peeked)
    shares = [width**2 / one.size for one in class_maps if (width := labelled_leaf_width(one))]
    share = statistics.median_low(shares) if shares else None
    if long_side:
        photo_px = _area_with(long_side, sizes)
    else:
        limit = _MAX_LEAF_WIDTH_PX**2 / share if share else _MAX_LEAFLESS_PHOTO_PX
        photo_px = min(statistics.median_high(sizes.prod(1)), limit, _MAX_PHOTO_PX)
    return Framing(round(photo_px), math.sqrt(share * photo_px) if share else None, fine_width)


def _area_with(long_side: int, sizes: np.ndarray) -> float:
    return float(np.median(long_side**2 * sizes.min(1) / sizes.max(1)))


def _at_area(sample: Sample, photo_px: float) -> Sample:
    photo = photo_at_area(sample.photo, photo_px)

    def labels(plane: np.ndarray) -> np.ndarray:
        return cv2.resize(plane, photo.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)

    ids = sample.instance_ids
    unmarked = None if sample.unmarked is None else labels(sample.unmarked.view(np.uint8)).view(bool)
    return Sample(photo, labels(sample.class_map), None if ids is None else labels(ids), unmarked)


def photo_at_area(photo: np.ndarray, photo_px: float) -> np.ndarray:
    """Resize a photo to about `photo_px` pixels, as the first pass of measuring would."""
    height, width = photo.shape[:2]
    return resized(photo, network_size((width, height), math.sqrt(photo_px / (width * height))))
