"""Labelled photos at the working scale, and what a model should remember about them."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.inference.config import Scale, Thresholds
from leafgauge.inference.finding import labelled_leaf_width
from leafgauge.inference.windows import network_size, resized
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.labels.sample import Sample
from leafgauge.measuring.summary import summarise

_MAX_LEAF_WIDTH_PX = 160  # wider leaves are reduced: more pixels cost time and add little
_MAX_PHOTO_PX = 2048**2
_MAX_LEAFLESS_PHOTO_PX = 512**2
_PEEKED_PHOTOS = 24
_MAX_SPECK_PCT = 0.25


@dataclass(frozen=True)
class TrainingData:
    samples: list[Sample]
    scale: Scale
    thresholds: Thresholds


def load_training_data(
    photos: Sequence[LabelledPhoto], classes: Classes, size: int | None, *, instances: bool
) -> TrainingData:
    photo_px = _working_area(photos, classes, size)
    with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool:
        samples = list(pool.map(lambda photo: at_area(photo.load(instances), photo_px), photos))
    summaries = [summarise(sample.class_map, classes) for sample in samples]
    if not any(summary.lesion_px for summary in summaries):
        raise LeafgaugeError("No training mask marks a lesion, so there is nothing to learn.")
    if not classes.has_leaf:
        return TrainingData(samples, Scale(photo_px=photo_px), Thresholds())

    widths = [width for sample in samples if (width := labelled_leaf_width(sample.class_map))]
    narrow, usual, wide = np.percentile(widths, [2, 50, 98]).tolist()
    severities = [summary.severity_pct for summary in summaries if summary.severity_pct]
    present = (np.count_nonzero(np.bincount(s.class_map.ravel())[classes.first_disease :]) for s in samples)
    thresholds = Thresholds(
        # Well under what the labellers ever called diseased.
        min_severity_pct=round(min(_MAX_SPECK_PCT, float(np.percentile(severities, 1)) / 2), 3),
        one_disease_per_leaf=not instances and max(present) == 1,
    )
    leaf_width_px = round(0.85 * narrow, 1), round(usual, 1), round(1.15 * wide, 1)
    return TrainingData(samples, Scale(photo_px=photo_px, leaf_width_px=leaf_width_px), thresholds)


def at_area(sample: Sample, photo_px: int) -> Sample:
    """The sample as the first pass of measuring would see it."""
    photo = photo_at_area(sample.photo, photo_px)

    def labels(plane: np.ndarray) -> np.ndarray:
        return cv2.resize(plane, photo.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)

    ids = sample.instance_ids
    return Sample(photo, labels(sample.class_map), None if ids is None else labels(ids))


def photo_at_area(photo: np.ndarray, photo_px: int) -> np.ndarray:
    height, width = photo.shape[:2]
    return resized(photo, network_size((width, height), math.sqrt(photo_px / (width * height))))


def _working_area(photos: Sequence[LabelledPhoto], classes: Classes, size: int | None) -> int:
    sizes = np.array([photo.size_wh for photo in photos], float)
    if size:
        return round(float(np.median(size**2 * sizes.min(1) / sizes.max(1))))
    own_px = float(np.median(sizes.prod(1)))
    if not classes.has_leaf:
        return round(min(own_px, _MAX_LEAFLESS_PHOTO_PX))
    class_maps = (photo.load().class_map for photo in photos[:: max(1, len(photos) // _PEEKED_PHOTOS)])
    shares = [width**2 / one.size for one in class_maps if (width := labelled_leaf_width(one))]
    limit = _MAX_LEAF_WIDTH_PX**2 / float(np.median(shares)) if shares else own_px
    return round(min(own_px, limit, _MAX_PHOTO_PX))
