"""Applying a lesson to a prediction: first what is leaf, then what is lesion, then of which kind."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from leafgauge.core.classes import LEAF, Classes
from leafgauge.core.logit_bytes import LOGIT_OF_BYTE, STEPS_A_LOGIT, ZERO, as_bytes, logit, sigmoid
from leafgauge.core.number_maps import nearest_numbers
from leafgauge.core.prediction import LeafFlag, Prediction
from leafgauge.inference.doubt import CLEAR_LOGITS, doubt_flags, unclear_share
from leafgauge.inference.painting import without_specks
from leafgauge.inference.taught.tissue import with_taught_tissue
from leafgauge.inference.windows import Window
from leafgauge.measuring.masks import Masks
from leafgauge.measuring.regions import find_regions
from leafgauge.model_folder.config import ModelConfig
from leafgauge.model_folder.lessons import ColourScore, Lesson

# Colours are read at the photo's own resolution, so they show smaller spots than the network does.
_SMALLEST_SPOT_PX = 9
_KIND_BLUR = (5, 5)


def model_logits(confidence: np.ndarray, is_lesion: np.ndarray, threshold: float) -> np.ndarray:
    """Return each pixel's distance from the threshold, as logit bytes that are positive only on lesions."""
    off_lesions, on_lesions = _logit_tables(threshold)
    return cv2.copyTo(
        cv2.LUT(confidence, on_lesions), is_lesion.view(np.uint8), cv2.LUT(confidence, off_lesions)
    )


@lru_cache(maxsize=8)
def _logit_tables(threshold: float) -> tuple[np.ndarray, np.ndarray]:
    logits = np.array([[logit((byte + 0.5) / 256) - logit(threshold) for byte in range(256)]], np.float32)
    return np.minimum(as_bytes(logits), 127), np.maximum(as_bytes(logits), 128)


def leaves_or_whole(masks: Masks, classes: Classes) -> Iterator[tuple[Window, np.ndarray]]:
    """Yield each leaf's box and mask, or the whole photo's where the classes have no leaf."""
    if classes.has_leaf:
        yield from ((Window.around(leaf), leaf.mask()) for leaf in masks.leaves())
    else:
        yield Window.whole(masks.class_map), np.ones(masks.class_map.shape, np.uint8)


def with_lesson(
    photo: np.ndarray, prediction: Prediction, lesson: Lesson, earlier: Classes, config: ModelConfig
) -> Prediction:
    """Return a copy of the prediction with the lesson applied. `earlier` are the prediction's classes."""
    prediction = with_taught_tissue(photo, prediction, lesson, config.thresholds.lesion)
    assert prediction.confidence is not None
    classes, thresholds = lesson.class_table, config.thresholds
    class_map, confidence = np.zeros(photo.shape[:2], np.uint8), np.zeros(photo.shape[:2], np.uint8)
    smallest_px = min(prediction.smallest_lesion_px, _SMALLEST_SPOT_PX if lesson.lesion else np.inf)
    to_confidence = np.rint(255 * sigmoid(LOGIT_OF_BYTE + logit(thresholds.lesion))).astype(np.uint8)
    doubts: dict[tuple[int, int], float] = {}  # Each key is one pixel of a leaf.
    for box, mask in leaves_or_whole(Masks(prediction.class_map, prediction.leaf_map), classes):
        pixels, before, sureness = box.of(photo), box.of(prediction.class_map), box.of(prediction.confidence)
        is_lesion = (before >= earlier.first_disease) & mask.view(bool)
        if lesson.lesion:
            scores = _scores(pixels, model_logits(sureness, is_lesion, thresholds.lesion), lesson)
            is_lesion = without_specks((scores >= 128) & mask.view(bool), smallest_px)
            if np.count_nonzero(is_lesion) < thresholds.min_severity_pct / 100 * cv2.countNonZero(mask):
                is_lesion[:] = False
            sureness = cv2.LUT(scores, to_confidence)
            doubts[box.x0 + int(mask[0].argmax()), box.y0] = _doubt(scores, mask, classes)
        named = mask * np.uint8(LEAF if classes.has_leaf else 0)
        if lesson.kinds:
            kinds = _kinds_by_colour(pixels, is_lesion, lesson.kinds, smallest_px) + classes.first_disease
        else:
            kinds = kinds_as_before(before * mask, earlier, classes)
        cv2.copyTo(cv2.copyTo(kinds, is_lesion.view(np.uint8), named), mask, box.of(class_map))
        cv2.copyTo(sureness, mask, box.of(confidence))
    prediction = replace(
        prediction, class_map=class_map, confidence=confidence, smallest_lesion_px=smallest_px
    )
    # A two-stage model's doubt also weighs its classifier, which no lesson changes.
    return _with_doubts(prediction, doubts, config) if doubts and config.output != "tiles" else prediction


def _scores(pixels: np.ndarray, models: np.ndarray, lesson: Lesson) -> np.ndarray:
    assert lesson.lesion
    colours = cv2.medianBlur(lesson.lesion.bytes_over(pixels), 3)
    return cv2.addWeighted(colours, 1, models, lesson.model_weight, -ZERO * lesson.model_weight)


def kinds_as_before(class_map: np.ndarray, earlier: Classes, classes: Classes) -> np.ndarray:
    """Return the class that each pixel has if it is lesion: its own, or else the commonest disease."""
    if len(classes.diseases) == 1:
        return np.full(class_map.shape, classes.first_disease, np.uint8)
    areas = cv2.calcHist([class_map], [0], None, [256], [0, 256]).ravel()
    table = np.arange(256, dtype=np.uint8)
    table[: earlier.first_disease] = earlier.first_disease + areas[earlier.first_disease :].argmax()
    return cv2.LUT(class_map, table)


def _kinds_by_colour(
    pixels: np.ndarray, is_lesion: np.ndarray, scores: tuple[ColourScore, ...], smallest_px: float
) -> np.ndarray:
    """Return each lesion pixel's kind, from 0, by a vote of the lesion pixels around it."""
    ones = is_lesion.view(np.uint8)
    kinds, best = np.zeros(ones.shape, np.uint8), np.zeros(ones.shape, np.uint16)
    for kind, score in enumerate(scores):
        votes = cv2.boxFilter(score.bytes_over(pixels) * ones, cv2.CV_16U, _KIND_BLUR, normalize=False)
        cv2.max(kinds, (votes > best).view(np.uint8) * np.uint8(kind), kinds)
        cv2.max(best, votes, best)
    # The rim of one kind often has another's colour, and must not be counted as a lesion of its own.
    cores, square = np.zeros_like(kinds), np.ones((3, 3), np.uint8)
    for kind in range(len(scores)):
        solid = cv2.morphologyEx(ones & (kinds == kind), cv2.MORPH_OPEN, square).view(bool)
        cores += without_specks(solid, 2 * smallest_px) * np.uint8(1 + kind)
    for lesion in find_regions(is_lesion):
        mask, own = lesion.mask(), lesion.crop(kinds)
        low, high = cv2.minMaxLoc(own, mask)[:2]
        if low != high:
            inside, seeds = mask.view(bool), lesion.crop(cores) * mask
            own[inside] = (
                nearest_numbers(seeds)[inside] - 1 if seeds.any() else np.bincount(own[inside]).argmax()
            )
    return kinds


def _doubt(scores: np.ndarray, mask: np.ndarray, classes: Classes) -> float:
    reach = CLEAR_LOGITS * STEPS_A_LOGIT
    unclear = cv2.countNonZero(cv2.inRange(scores, np.array(ZERO - reach), np.array(ZERO + reach)) & mask)
    if classes.has_leaf:
        return unclear / cv2.countNonZero(mask)
    return unclear_share(unclear, np.count_nonzero(scores > int(ZERO - reach)), scores.size)


def _with_doubts(
    prediction: Prediction, doubts: dict[tuple[int, int], float], config: ModelConfig
) -> Prediction:
    """Replace the network's doubt and `unsure` flags with those of the taught lesions."""
    flags = [flag for flag in prediction.flags if flag != "unsure"]
    leaf_flags = [flag for flag in prediction.leaf_flags if flag.flag != "unsure"]
    for pixel_xy, doubt in doubts.items():
        raised = doubt_flags(doubt, None, config.thresholds)
        if config.class_table.has_leaf:
            leaf_flags += [LeafFlag(flag, *pixel_xy) for flag in raised]
        else:
            flags += raised
    return replace(prediction, flags=tuple(flags), leaf_flags=tuple(leaf_flags), doubt=max(doubts.values()))
