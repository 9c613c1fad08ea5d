"""Learning what is lesion. A pixel's logit is its colour's, plus the model's own at some weight."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from leafgauge.model_folder.lessons import ColourScore
from leafgauge.teaching.examples import Pixels, joined
from leafgauge.teaching.regression import (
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

# Lesion strokes weigh 1. Healthy ones weigh more, since most tissue is healthy but people mark as much of the
# one as of the other.
_HEALTHY_WEIGHT, _SURE_HEALTHY_WEIGHT, _SURE_LESION_WEIGHT = 2, 1, 0.3
_SURE_HEALTHY_LOGIT, _SURE_LESION_LOGIT = -3, 1
_SWATCH_MODEL_WEIGHT = 0.6
_REFIT_RIDGE, _REFIT_MODEL_RIDGE, _REFIT_HEALTHY_FACTOR = 0.015, 0.3, 2
# The joint fit is ignored if it mends less than the first share of the strokes, and is followed fully from
# the second.
_REFIT_GAINS = (0.07, 0.14)
_REFIT_CONFUSION = 0.25  # A joint fit that leaves more of the strokes wrong has only learned noise.
_LIGHT_SPREAD = (30, 6, 12)  # These standard deviations are in OpenCV's 8-bit Lab.
_VARIED_PX, _VARIANTS = 1300, 3
_MASK_RIDGE, _MASK_MODEL_RIDGE = 0.01, 0.1
# A fit to one mask is ignored below the first gain in IoU, and followed fully from the second. With n masks,
# both limits are divided by the root of n.
_MASK_GAINS = (0.12, 0.5)
_FOLDS = 5


class LesionScore(NamedTuple):
    colour: ColourScore
    model_weight: float

    def logits(self, pixels: Pixels) -> np.ndarray:
        return logits_of(pixels, self.colour) + self.model_weight * pixels.logits


def from_swatches(lesion: Pixels, healthy: Pixels, unmarked: Pixels) -> LesionScore:
    """Swatches are the user's own definition. The model has a say as far as it agrees with them."""
    colour = fit_colour(lesion.weighing(1), healthy.weighing(1))
    by_colour, by_model = logits_of(unmarked, colour) > 0, unmarked.logits > 0
    overlap = unmarked.weights @ (by_colour & by_model) / (unmarked.weights @ (by_colour | by_model) or 1)
    return LesionScore(colour, round(float(_SWATCH_MODEL_WEIGHT * overlap**2), 4))


def from_strokes(lesion: Pixels, healthy: Pixels, unmarked: Pixels) -> LesionScore | None:
    """Colour is fitted alone first: people mark where a model is wrong, so a joint fit would distrust it.

    What the model is sure of stands in for the tissue that nobody marked.
    """
    sure_healthy = unmarked[unmarked.logits < _SURE_HEALTHY_LOGIT].weighing(_SURE_HEALTHY_WEIGHT)
    sure_lesion = unmarked[unmarked.logits > _SURE_LESION_LOGIT].weighing(_SURE_LESION_WEIGHT)
    yes = lesion.weighing(1) if lesion else sure_lesion
    no = joined([healthy.weighing(_HEALTHY_WEIGHT), sure_healthy])
    if not (yes and no and (lesion or healthy)):
        return None
    colour = fit_look(_in_other_light(yes), _in_other_light(no))
    centres, first = np.array(colour.centres), np.array([*colour.weights, *(colour.contrast or ()), 1])
    # Strokes may overrule a model that is sure. A joint fit is then followed as far as they need it.
    ridge = np.array([*[_REFIT_RIDGE] * (len(first) - 1), _REFIT_MODEL_RIDGE])
    second = _jointly(yes, no.weighing(_REFIT_HEALTHY_FACTOR * no.weight), centres, first, ridge)
    before, after = (
        confusion(lesion, healthy, _as_lesion_score(centres, one).logits) for one in (first, second)
    )
    share = np.interp(before - after, _REFIT_GAINS, (0, 1)) if after < _REFIT_CONFUSION else 0.0
    return _as_lesion_score(centres, first + share * (second - first))


def _in_other_light(pixels: Pixels) -> Pixels:
    """Vary the colours at random, since a few marked photos don't show how light varies in the rest."""
    pixels = joined([pixels.sample(_VARIED_PX)] * _VARIANTS).weighing(pixels.weight)
    lab = cv2.cvtColor(pixels.colours[None], cv2.COLOR_RGB2Lab)
    varied = lab + np.random.default_rng(0).normal(0, _LIGHT_SPREAD, lab.shape)
    return replace(pixels, colours=cv2.cvtColor(varied.clip(0, 255).astype(np.uint8), cv2.COLOR_Lab2RGB)[0])


def from_whole_masks(photos: Sequence[tuple[Pixels, Pixels]]) -> LesionScore | None:
    """Fit each photo's lesion and healthy pixels. Return None unless held-out photos clearly gain.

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
    # No single photo may carry the gain, so it is also taken without each fold in turn.
    kept = np.vstack([np.ones(len(folds)), *(1 - np.eye(len(folds)) if len(folds) > 1 else ())])
    gains = np.divide(*(kept @ after + 1).T) - np.divide(*(kept @ before + 1).T)
    diseased = sum(bool(lesion) for lesion, _ in photos)
    share = float(np.interp(gains.min() * diseased**0.5, _MASK_GAINS, (0, 1)))
    return _by_area(photos, share) if share else None


def _overlap(lesion: Pixels, healthy: Pixels, of_lesion: np.ndarray, of_healthy: np.ndarray) -> list[float]:
    """Return the intersection and the union of the marked and the predicted lesions."""
    return [lesion.weights @ (of_lesion > 0), lesion.weight + healthy.weights @ (of_healthy > 0)]


def _by_area(photos: Sequence[tuple[Pixels, Pixels]], share: float = 1) -> LesionScore:
    """Fit the masks, and go `share` of the way from the model to that fit."""
    lesion, healthy = map(joined, zip(*photos, strict=True))
    unit = lesion.weight or healthy.weight
    lesion, healthy = lesion.weighing(1), healthy.weighing(healthy.weight / unit)
    centres = centres_of([lesion, healthy])
    start = np.array([*[0] * (4 + len(centres)), 1.0])
    ridge = np.array([*[_MASK_RIDGE] * (len(start) - 1), _MASK_MODEL_RIDGE])
    return _as_lesion_score(
        centres, start + share * (_jointly(lesion, healthy, centres, start, ridge) - start)
    )


def _jointly(
    yes: Pixels, no: Pixels, centres: np.ndarray, start: np.ndarray, ridge: np.ndarray
) -> np.ndarray:
    """Fit colour and model together. Return the weights of `terms_of`, followed by the model's."""
    pixels, wanted = sides(yes, no)
    terms = terms_of(pixels, centres, with_contrast=len(start) > 5 + len(centres))
    return fitted_weights(np.column_stack([terms, pixels.logits]), wanted, pixels.weights, start, ridge)


def _as_lesion_score(centres: np.ndarray, weights: np.ndarray) -> LesionScore:
    return LesionScore(as_score(centres, weights[:-1]), round(float(np.clip(weights[-1], 0, 10)), 4))
