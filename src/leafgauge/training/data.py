"""Labelled photos at the working scale, and what a model should remember about them."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.inference.config import Scale, Thresholds
from leafgauge.inference.finding import labelled_leaf_width
from leafgauge.labels.dataset import Dataset
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.labels.sample import Sample
from leafgauge.measuring.summary import summarise
from leafgauge.training.framing import Framing, choose_framing

_SPLIT_ATTEMPTS = 12
_MAX_SPECK_PCT = 0.25


@dataclass(frozen=True)
class TrainingData:
    samples: list[Sample]
    framing: Framing
    scale: Scale
    thresholds: Thresholds


def load_training_data(
    photos: Sequence[LabelledPhoto], classes: Classes, size: int | None, *, instances: bool
) -> TrainingData:
    framing = choose_framing(photos, classes, size)
    with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool:
        samples = list(pool.map(lambda photo: framing.applied(photo.load(instances)), photos))
    summaries = [summarise(sample.class_map, classes) for sample in samples]
    if not any(summary.lesion_px for summary in summaries):
        raise LeafgaugeError("No training mask marks a lesion, so there is nothing to learn.")
    if not classes.has_leaf:
        return TrainingData(samples, framing, Scale(photo_px=framing.photo_px), Thresholds())

    if all(summary.leaf_px == summary.lesion_px for summary in summaries):
        raise LeafgaugeError(
            "The classes name 'leaf', but no training mask marks one. Mark the leaves, or remove that class."
        )
    widths = [width for sample in samples if (width := labelled_leaf_width(sample.class_map))]
    narrow, usual, wide = np.percentile(widths, [2, 50, 98]).tolist()
    severities = [summary.severity_pct for summary in summaries if summary.severity_pct]
    present = (sum(area > 0 for area in summary.class_px.values()) for summary in summaries)
    thresholds = Thresholds(
        # Well under what the labellers ever called diseased.
        min_severity_pct=round(min(_MAX_SPECK_PCT, float(np.percentile(severities, 1)) / 2), 3),
        one_disease_per_leaf=not instances and max(present) == 1,
    )
    leaf_width_px = round(0.85 * narrow, 1), round(usual, 1), round(1.15 * wide, 1)
    return TrainingData(
        samples, framing, Scale(photo_px=framing.photo_px, leaf_width_px=leaf_width_px), thresholds
    )


def split_for_training(dataset: Dataset, seed: int) -> tuple[list[LabelledPhoto], list[LabelledPhoto]]:
    """The set's own split, or the seeded one with the most classes to learn from, then to validate on."""
    split = dataset.split(seed)
    if dataset.val:
        return split
    present = {photo.name: _classes_in(photo.class_map()) for photo in dataset.train}

    def coverage(sides: Sequence[list[LabelledPhoto]]) -> list[int]:
        return [len(set().union(*(present[photo.name] for photo in side))) for side in sides]

    for attempt in range(1, _SPLIT_ATTEMPTS):
        if coverage(split) == coverage([dataset.train] * 2):
            break
        split = max(split, dataset.split(seed + attempt * 2**32), key=coverage)
    return split


def _classes_in(class_map: np.ndarray) -> set[int]:
    return set(np.flatnonzero(cv2.calcHist([class_map], [0], None, [256], [0, 256])).tolist())
