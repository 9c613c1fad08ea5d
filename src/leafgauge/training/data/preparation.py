"""Loading labelled photos at the working scale, and deriving a model's scale and thresholds from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.threads import in_threads
from leafgauge.evaluation.predictions.sources import threads_for
from leafgauge.inference.leaves.width import labelled_leaf_width
from leafgauge.inference.stands.canopy import lesion_width
from leafgauge.labels.dataset import Dataset
from leafgauge.labels.formats.masks import values_in
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.labels.sample import Sample, is_more_than_borders, is_mostly_unmarked
from leafgauge.measuring.summary import summarise
from leafgauge.methods.base import Method, Settings
from leafgauge.model_folder.config import Kind, Scale, Thresholds
from leafgauge.training.data.disk_samples import DiskSamples
from leafgauge.training.data.strokes import outlined_sample
from leafgauge.training.data.working_scale import (
    CanopyFraming,
    Framing,
    choose_canopy_framing,
    choose_framing,
)

_SPLIT_ATTEMPTS = 12
_MAX_SPECK_PCT = 0.25
_MAX_DECODED_PX = 50e6  # At most this many pixels are decoded at one time.
# These limit validation during training. The card's figures use every validation photo.
_MAX_CHECKED_PHOTOS, _MAX_CHECKED_PX = 300, 100e6
_ONE_LESION = Classes(("unlabelled", "lesion"))


@dataclass(frozen=True)
class TrainingData:
    classes: Classes  # These are the model's classes, which may be fewer than the labels'.
    samples: Sequence[Sample]
    val_samples: Sequence[Sample]  # These are scored during training.
    scale: Scale
    thresholds: Thresholds


def load_training_data(
    split: tuple[Sequence[LabelledPhoto], Sequence[LabelledPhoto]],
    method: type[Method],
    settings: Settings,
    kind: Kind,
    folder: Path,
    *,
    val_instances: bool = False,
) -> TrainingData:
    """Resize the photos to the working scale, and keep them on disk in `folder`."""
    photos, val_photos = split
    classes = model_classes(photos, method, settings, kind)
    framing = (
        choose_canopy_framing(photos, classes, settings.size, native=method.native_scale)
        if kind == "canopy"
        else choose_framing(photos, classes, settings.size, settings.fine_width)
    )
    samples = stored_samples(photos, framing, folder, instances=method.output == "instances")
    if not method.skips_unmarked:
        _check_wholly_marked(photos, samples)
    scale, thresholds = _describe(samples, classes, framing)
    checked = stored_samples(_checked(val_photos), framing, folder, instances=val_instances)
    return TrainingData(classes, samples, checked, scale, thresholds)


def _check_wholly_marked(photos: Sequence[LabelledPhoto], samples: Sequence[Sample]) -> None:
    for photo, sample in zip(photos, samples, strict=True):
        if is_more_than_borders(sample.unmarked) and is_more_than_borders(photo.planes(instances=False)[2]):
            raise LeafgaugeError(
                f"Parts of {photo.name} are not marked, and only the swift method can leave those out. "
                "Use swift, or mark the whole photo."
            )


def model_classes(
    photos: Sequence[LabelledPhoto], method: type[Method], settings: Settings, kind: Kind
) -> Classes:
    labelled = photos[0].legend.classes
    if not method.tells_apart((photo.class_map() for photo in photos), labelled, settings):
        return _ONE_LESION
    return labelled.without_leaf if kind == "canopy" else labelled


def _checked(photos: Sequence[LabelledPhoto]) -> Sequence[LabelledPhoto]:
    pixels = sum(math.prod(photo.size_wh) for photo in photos)
    return photos[:: math.ceil(max(len(photos) / _MAX_CHECKED_PHOTOS, pixels / _MAX_CHECKED_PX))]


def stored_samples(
    photos: Sequence[LabelledPhoto],
    framing: Framing | CanopyFraming,
    folder: Path,
    *,
    instances: bool = False,
) -> DiskSamples:
    store, threads = DiskSamples(folder), threads_for(photos, _MAX_DECODED_PX)

    def framed(photo: LabelledPhoto) -> Sample:
        return framing.applied(outlined_sample(photo, instances=instances))

    for sample in in_threads(framed, photos, threads):
        store.append(sample)
    return store


def _describe(
    samples: Sequence[Sample], classes: Classes, framing: Framing | CanopyFraming
) -> tuple[Scale, Thresholds]:
    if not any(sample.class_map.max() >= classes.first_disease for sample in samples):
        raise LeafgaugeError("No training mask marks a lesion, so there is nothing to learn.")
    is_whole = [not is_mostly_unmarked(sample.unmarked) for sample in samples]
    if not any(is_whole) and all(sample.marks.all() for sample in samples):
        raise LeafgaugeError(
            f"The masks hold only strokes, and none is of {classes.names[0]!r}, so the model would mark the "
            "whole photo. Mark some of that too, or use `leafgauge teach`, which needs none."
        )
    if isinstance(framing, CanopyFraming):
        areas = [sample.class_map.size for sample in samples]
        widths = [width for one in compress(samples, is_whole) if (width := lesion_width(one.class_map > 0))]
        ranges = {
            "framing_px": (float(min(areas)), float(max(areas))),
            "lesion_width_px": tuple(np.percentile(widths, [2, 98]).round(1).tolist()) if widths else None,
        }
        return framing.scale.model_copy(update=ranges), Thresholds()
    if not classes.has_leaf:
        return Scale(photo_px=framing.photo_px), Thresholds()

    summaries = [summarise(sample.class_map, classes) for sample in samples]
    if all(summary.leaf_px == summary.lesion_px for summary in summaries):
        raise LeafgaugeError(
            "The classes name 'leaf', but no training mask marks one. Mark the leaves, or remove that class."
        )
    severities = [summary.severity_pct for summary in compress(summaries, is_whole) if summary.severity_pct]
    if not severities:  # Strokes show neither the least severity, nor that a leaf has one disease.
        return _leaf_scale(samples, framing), Thresholds()
    present = (sum(area > 0 for area in summary.class_px.values()) for summary in summaries)
    thresholds = Thresholds(
        # The least severity that counts as disease lies well below any that the labels show.
        min_severity_pct=round(min(_MAX_SPECK_PCT, float(np.percentile(severities, 1)) / 2), 3),
        one_disease_per_leaf=samples[0].instance_ids is None and max(present) == 1,
    )
    return _leaf_scale(samples, framing), thresholds


def _leaf_scale(samples: Sequence[Sample], framing: Framing) -> Scale:
    fine = framing.fine_leaf_width_px
    widths = [
        width * (math.sqrt(framing.photo_px / sample.class_map.size) if fine else 1)
        for sample in samples
        if (width := labelled_leaf_width(sample.class_map))
    ]
    narrow, usual, wide = np.percentile(widths, [2, 50, 98]).tolist()
    # The narrowest leaves come from whole scans, which measuring sees that small only while it looks for
    # leaves.
    narrow = max(narrow, usual / 2) if fine else narrow
    leaf_width_px = round(0.85 * narrow, 1), round(usual, 1), round(1.15 * wide, 1)
    return Scale(photo_px=framing.photo_px, leaf_width_px=leaf_width_px, fine_leaf_width_px=fine, posed=True)


def split_for_training(dataset: Dataset, seed: int) -> tuple[list[LabelledPhoto], list[LabelledPhoto]]:
    """Return the set's own split, or else the best of several seeded ones.

    The best has the most classes among its training photos, and then among its validation photos.
    """
    split = dataset.split(seed)
    if dataset.val:
        return split
    present = dict(in_threads(lambda photo: (photo.name, _classes_in(photo)), dataset.train))

    def coverage(sides: Sequence[list[LabelledPhoto]]) -> list[int]:
        return [len(set().union(*(present[photo.name] for photo in side))) for side in sides]

    for attempt in range(1, _SPLIT_ATTEMPTS):
        if coverage(split) == coverage([dataset.train] * 2):
            break
        split = max(split, dataset.split(seed + attempt * 2**32), key=coverage)
    return split


def _classes_in(photo: LabelledPhoto) -> set[int]:
    try:
        return set(values_in(photo.class_map()))
    except LeafgaugeError:  # `check_dataset` reports all the damaged files at once.
        return set()
