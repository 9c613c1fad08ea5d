"""Logistic regression on colour."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from leafgauge.core.logit_bytes import sigmoid
from leafgauge.model_folder.lessons import ColourScore, colour_terms, scaled_lab
from leafgauge.teaching.examples import Pixels, joined

_CONTRAST_GAIN = 0.03  # Contrast is used only if it puts this further share of the examples right.
_CENTRES = 24
_MOST_PX = 4000  # At most this many pixels of each side are fitted.
_STEPS = 30
_RIDGE, _BIAS_RIDGE, _CONTRAST_RIDGE = 0.004, 0.001, 0.03


def fitted_weights(
    terms: np.ndarray, wanted: np.ndarray, weights: np.ndarray, start: np.ndarray, ridge: np.ndarray
) -> np.ndarray:
    """Fit by Newton's method, with a penalty `ridge` on each weight's distance from `start`."""
    terms, found = terms.astype(np.float64), start

    def loss(tried: np.ndarray) -> float:
        logits = terms @ tried
        return weights @ (np.logaddexp(0, logits) - wanted * logits) + ridge @ (tried - start) ** 2 / 2

    for _ in range(_STEPS):
        said, before = sigmoid(terms @ found), loss(found)
        curvature = (terms.T * (weights * said * (1 - said))) @ terms + np.diag(ridge)
        step = np.linalg.solve(curvature, terms.T @ (weights * (wanted - said)) - ridge * (found - start))
        while np.abs(step).max() > 1e-3 and loss(found + step) > before:
            step /= 2
        found = found + step
        if np.abs(step).max() < 1e-2:
            break
    return found


def centres_of(groups: Sequence[Pixels]) -> np.ndarray:
    """Draw the centres of a score's Gaussian terms, equally from each group's colours."""
    pixels = joined(group.weighing(1) for group in groups)
    drawn = np.random.default_rng(0).choice(len(pixels), _CENTRES, p=pixels.weights / pixels.weight)
    return scaled_lab(pixels.colours[drawn]).astype(np.float64).round(3)


def sides(yes: Pixels, no: Pixels) -> tuple[Pixels, np.ndarray]:
    """Join samples of both sides, small enough to fit quickly, and say which pixels are from `yes`."""
    yes, no = yes.sample(_MOST_PX), no.sample(_MOST_PX)
    return joined([yes, no]), np.repeat([True, False], [len(yes), len(no)])


def terms_of(pixels: Pixels, centres: np.ndarray, *, with_contrast: bool) -> np.ndarray:
    terms = colour_terms(pixels.colours, centres)
    return np.hstack([terms, pixels.contrasts]) if with_contrast else terms


def as_score(centres: np.ndarray, weights: np.ndarray) -> ColourScore:
    """Build a score from the weights of `terms_of`."""
    of_colour, of_contrast = np.split(weights.round(4), [4 + len(centres)])
    return ColourScore.model_validate(
        {"centres": centres.tolist(), "weights": of_colour.tolist(), "contrast": of_contrast.tolist() or None}
    )


def logits_of(pixels: Pixels, score: ColourScore) -> np.ndarray:
    if not pixels:
        return pixels.logits
    return score.logits(pixels.colours) + pixels.contrasts @ (score.contrast or (0, 0, 0))


def fit_colour(yes: Pixels, no: Pixels, *, with_contrast: bool = False) -> ColourScore:
    """Fit a score that is above 0 for the colours of `yes`, whose weights should add up to about 1."""
    centres, (pixels, wanted) = centres_of([yes, no]), sides(yes, no)
    terms = terms_of(pixels, centres, with_contrast=with_contrast)
    ridge = np.full(terms.shape[1], _RIDGE)
    ridge[0] = _BIAS_RIDGE
    if with_contrast:
        ridge[-3:] = _CONTRAST_RIDGE
    return as_score(centres, fitted_weights(terms, wanted, pixels.weights, np.zeros(len(ridge)), ridge))


def fit_look(yes: Pixels, no: Pixels) -> ColourScore:
    """Fit the colours, and add local contrast only where it clearly helps, since it slows measuring."""
    plain, contrasted = (fit_colour(yes, no, with_contrast=choice) for choice in (False, True))
    gain = confusion(yes, no, partial(logits_of, score=plain))
    gain -= confusion(yes, no, partial(logits_of, score=contrasted))
    return contrasted if gain >= _CONTRAST_GAIN else plain


def confusion(yes: Pixels, no: Pixels, logits: Callable[[Pixels], np.ndarray]) -> float:
    """Return the balanced error rate of `logits`, where 0.5 is chance."""
    wrong = ((yes, logits(yes) <= 0), (no, logits(no) > 0))
    return float(np.mean([side.weights @ is_wrong / side.weight for side, is_wrong in wrong if side]))
