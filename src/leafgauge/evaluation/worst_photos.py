"""The photos that a model got most wrong, drawn beside their labels."""

from collections.abc import Sequence

import cv2
import numpy as np

from leafgauge.core.classes import Classes
from leafgauge.core.prediction import Prediction
from leafgauge.evaluation.predictions.sources import Source
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.measuring.masks import Masks
from leafgauge.reports.figures import data_url
from leafgauge.results.overlays import draw_overlay
from leafgauge.results.pictures import overlay_jpeg
from leafgauge.scoring.class_matching import ClassMatch
from leafgauge.scoring.diagnosis import HEALTHY, NO_LEAF
from leafgauge.scoring.scorecard import PhotoScore

_SHOWN = 8
_LONG_SIDE_PX = 560


def worst_amounts(photos: Sequence[PhotoScore], *, by_severity: bool) -> list[PhotoScore]:
    """Return the photos with the largest errors in severity, or else in cover.

    A photo without a severity is left to `worst_diagnoses`.
    """

    def error(photo: PhotoScore) -> tuple[float, int]:
        truth, predicted = photo.truth.amount_pct(by_severity), photo.predicted.amount_pct(by_severity)
        both, labelled_px, predicted_px = photo.lesion
        if truth is None or predicted is None:
            return 0, 0
        return abs(predicted - truth), labelled_px + predicted_px - 2 * both

    return sorted((photo for photo in photos if any(error(photo))), key=error, reverse=True)[:_SHOWN]


def worst_diagnoses(photos: Sequence[PhotoScore], *, by_name: bool) -> list[PhotoScore]:
    """Return wrongly diagnosed photos, missed leaves first. Unless `by_name`, any disease counts as right."""

    def is_wrong(photo: PhotoScore) -> bool:
        diagnoses = {photo.truth.disease, photo.predicted.disease}
        return len(diagnoses) == 2 and (by_name or bool(diagnoses & {HEALTHY, NO_LEAF}))

    def harm(photo: PhotoScore) -> tuple[bool, float]:
        return photo.predicted.disease == NO_LEAF, max(
            photo.truth.cover_pct or 0, photo.predicted.cover_pct or 0
        )

    return sorted(filter(is_wrong, photos), key=harm, reverse=True)[:_SHOWN]


def pictures(
    photos: Sequence[LabelledPhoto], source: Source, match: ClassMatch
) -> dict[str, tuple[str, str]]:
    """Draw each photo's labels and prediction as data URLs. They are predicted again, to save memory."""

    def draw(photo: LabelledPhoto, pixels: np.ndarray, prediction: Prediction) -> tuple[str, str]:
        class_map, ids = photo.maps(instances=photo.outlines is not None)
        labelled = Masks(class_map, None if ids is None else ids[..., 0])
        predicted = Masks(prediction.class_map, prediction.leaf_map)
        predicted_names = [match.shared_names[name] for name in match.predicted.diseases]
        return (
            _picture(pixels, labelled, match.labelled, match.labelled.diseases, match.diseases),
            _picture(pixels, predicted, match.predicted, predicted_names, match.diseases),
        )

    return dict(zip((photo.name for photo in photos), source.each(photos, draw), strict=True))


def _picture(
    pixels: np.ndarray, masks: Masks, classes: Classes, diseases: Sequence[str], every: list[str]
) -> str:
    """Draw an overlay. Classes are renumbered by `every` disease, so that each has one colour on the page."""
    first = classes.first_disease
    shown, numbers = Classes((*classes.names[:first], *every)), np.arange(256, dtype=np.uint8)
    numbers[first : len(classes.names)] = [first + every.index(name) for name in diseases]
    overlay = draw_overlay(
        pixels,
        cv2.LUT(masks.class_map, numbers),
        shown,
        leaf_map=masks.leaf_map,
        long_side=_LONG_SIDE_PX,
        numbered=False,
    )
    return data_url(overlay_jpeg(overlay), "jpeg")
