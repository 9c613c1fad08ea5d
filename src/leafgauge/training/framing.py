"""The scale at which a set's photos are shown to the network."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from leafgauge.core.classes import Classes
from leafgauge.inference.finding import labelled_leaf_width
from leafgauge.inference.windows import network_size, resized
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.labels.sample import Sample

_MAX_LEAF_WIDTH_PX = 160  # wider leaves are reduced: more pixels cost time and add little
_MAX_PHOTO_PX = 2048**2
_MAX_LEAFLESS_PHOTO_PX = 512**2
_PEEKED_PHOTOS = 24


@dataclass(frozen=True)
class Framing:
    photo_px: int
    leaf_width_px: float | None = None  # of the usual leaf, in a photo of that area

    def applied(self, sample: Sample) -> Sample:
        photo = photo_at_area(sample.photo, self._area_for(sample.class_map))

        def labels(plane: np.ndarray) -> np.ndarray:
            return cv2.resize(plane, photo.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)

        ids = sample.instance_ids
        return Sample(photo, labels(sample.class_map), None if ids is None else labels(ids))

    def _area_for(self, class_map: np.ndarray) -> float:
        """A photo framed unlike the rest, such as a scan among single leaves, goes by its leaves' width."""
        if not self.leaf_width_px or not (width := labelled_leaf_width(class_map)):
            return self.photo_px
        fitting_px = class_map.size * (self.leaf_width_px / width) ** 2
        if 1 / 4 <= fitting_px / self.photo_px <= 4:
            return self.photo_px
        return min(fitting_px, max(class_map.size, self.photo_px), _MAX_PHOTO_PX)


def choose_framing(photos: Sequence[LabelledPhoto], classes: Classes, long_side: int | None) -> Framing:
    sizes = np.array([photo.size_wh for photo in photos], float)
    peeked = photos[:: max(1, len(photos) // _PEEKED_PHOTOS)] if classes.has_leaf else []
    class_maps = (photo.class_map() for photo in peeked)
    shares = [width**2 / one.size for one in class_maps if (width := labelled_leaf_width(one))]
    share = statistics.median_low(shares) if shares else None
    if long_side:
        photo_px = float(np.median(long_side**2 * sizes.min(1) / sizes.max(1)))
    else:
        limit = _MAX_LEAF_WIDTH_PX**2 / share if share else _MAX_LEAFLESS_PHOTO_PX
        photo_px = min(statistics.median_high(sizes.prod(1)), limit, _MAX_PHOTO_PX)
    return Framing(round(photo_px), math.sqrt(share * photo_px) if share else None)


def photo_at_area(photo: np.ndarray, photo_px: float) -> np.ndarray:
    """As the first pass of measuring would see it."""
    height, width = photo.shape[:2]
    return resized(photo, network_size((width, height), math.sqrt(photo_px / (width * height))))
