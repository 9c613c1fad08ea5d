"""Learning what is lesion. A pixel's logit is its colour's, plus the model's own at some weight."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leafgauge.inference.lessons import ColourScore
from leafgauge.teaching.examples import Pixels, joined
from leafgauge.teaching.regression import (
    CLEAR_GAIN,
    as_score,
    centres_of,
    confusion,
    fit_colour,
    fit_look,
    fitted_weights,
    logits_of,
    sides,
    terms_of,
)

# Against lesions at 1. Most tissue is healthy, and people mark as much of the one as of the other.
_HEALTHY_WEIGHT, _SURE_HEALTHY_WEIGHT, _SURE_LESION_WEIGHT = 2, 1, 0.3
_SURE_HEALTHY_LOGIT, _SURE_LESION_LOGIT = -3, 1
_SWATCH_MODEL_WEIGHT = 0.5
_REFIT_RIDGE, _REFIT_MODEL_RIDGE, _REFIT_HEALTHY_FACTOR = 0.03, 3, 3
_REFIT_SHARE, _REFIT_CONFUSION = (
    0.7,
    0.25,
)  # the most that a refit may leave wrong: of the first fit's, and in all
_MASK_RIDGE, _MASK_MODEL_RIDGE = 0.001, 0.02
_FOLDS = 5


class LesionScore(NamedTuple):
    colour: ColourScore
    model_weight: float

    def logits(self, pixels: Pixels) -> np.ndarray:
        return logits_of(pixels, self.colour) + self.model_weight * pixels.logits


def from_strokes(
    lesion: Pixels, healthy: Pixels, unmarked: Pixels, *, are_swatches: bool
) -> LesionScore | None:
    """Colour is fitted alone first: people mark where a model is wrong, so a joint fit would distrust it.

    What the model is sure of stands in for the tissue that nobody marked.
    """
    sure_healthy = unmarked[unmarked.logits < _SURE_HEALTHY_LOGIT].weighing(_SURE_HEALTHY_WEIGHT)
    sure_lesion = unmarked[unmarked.logits > _SURE_LESION_LOGIT].weighing(_SURE_LESION_WEIGHT)
    yes = lesion.weighing(1) if lesion else sure_lesion
    no = joined([healthy.weighing(_HEALTHY_WEIGHT), sure_healthy])
    if not (yes and no and (lesion or healthy)):
        return None
    if are_swatches:  # which show neither the model's logits nor any contrast
        return LesionScore(fit_colour(yes, no), _SWATCH_MODEL_WEIGHT)
    first = LesionScore(fit_look(yes, no), 1)
    # Where the strokes overrule a model that is sure, both are fitted together, if that explains the strokes.
    start = np.array([*first.colour.weights, *(first.colour.contrast or ()), first.model_weight])
    ridge = np.array([*[_REFIT_RIDGE] * (len(start) - 1), _REFIT_MODEL_RIDGE])
    heavier = no.weighing(_REFIT_HEALTHY_FACTOR * no.weight)
    second = _jointly(yes, heavier, np.array(first.colour.centres), start, ridge)
    before, after = (confusion(lesion, healthy, score.logits) for score in (first, second))
    return second if after < min(_REFIT_SHARE * before, before - CLEAR_GAIN, _REFIT_CONFUSION) else first


def from_whole_masks(photos: Sequence[tuple[Pixels, Pixels]]) -> LesionScore | None:
    """Each photo gives its lesion and its healthy pixels. None unless photos that were left out clearly gain.

    A few masks differ from a good model mostly by the whims of whoever drew them, which must not be learned.
    """
    if not all(map(joined, zip(*photos, strict=True))):
        return None
    folds = [photos[start::_FOLDS] for start in range(min(_FOLDS, len(photos)))]
    before, after = np.zeros((2, len(folds), 2))
    for number, fold in enumerate(folds):
        others = [photo for other in folds if other is not fold for photo in other]
        lesion, healthy = map(joined, zip(*fold, strict=True))
        tried = _by_area(others or fold)
        before[number] = _overlap(lesion, healthy, lesion.logits, healthy.logits)
        after[number] = _overlap(lesion, healthy, tried.logits(lesion), tried.logits(healthy))
    gain = np.divide(*after.sum(0)) - np.divide(*before.sum(0))
    worse_folds = np.sum(np.diff(after) > np.diff(before))
    return _by_area(photos) if gain >= CLEAR_GAIN and worse_folds <= len(folds) // _FOLDS else None


def _overlap(lesion: Pixels, healthy: Pixels, of_lesion: np.ndarray, of_healthy: np.ndarray) -> list[float]:
    """The intersection and the union."""
    return [lesion.weights @ (of_lesion > 0), lesion.weight + healthy.weights @ (of_healthy > 0)]


def _by_area(photos: Sequence[tuple[Pixels, Pixels]]) -> LesionScore:
    lesion, healthy = map(joined, zip(*photos, strict=True))
    unit = lesion.weight or healthy.weight
    lesion, healthy = lesion.weighing(1), healthy.weighing(healthy.weight / unit)
    centres = centres_of([lesion, healthy])
    start = np.array([*[0] * (4 + len(centres)), 1.0])
    ridge = np.array([*[_MASK_RIDGE] * (len(start) - 1), _MASK_MODEL_RIDGE])
    return _jointly(lesion, healthy, centres, start, ridge)


def _jointly(
    yes: Pixels, no: Pixels, centres: np.ndarray, start: np.ndarray, ridge: np.ndarray
) -> LesionScore:
    pixels, wanted = sides(yes, no)
    with_contrast = len(start) > 5 + len(centres)
    terms = np.column_stack([terms_of(pixels, centres, with_contrast=with_contrast), pixels.logits])
    weights = fitted_weights(terms, wanted, pixels.weights, start, ridge)
    return LesionScore(as_score(centres, weights[:-1]), round(float(np.clip(weights[-1], 0, 10)), 4))
