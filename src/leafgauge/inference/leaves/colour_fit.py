"""Telling two kinds of pixel apart by a logistic regression that is quadratic in their colour."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafgauge.core.logit_bytes import sigmoid

_EXAMPLES = 300  # This many pixels of each kind are sampled.
_BLENDS, _BLENDED_SHARE = 3, 0.35  # Every third example is blended with this much of the other kind.
_STEPS, _RIDGE = 6, 0.002
# The rows give lightness, green against red, and yellow against blue, each with a range of a few units.
_OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3, -128], [-2, 2, 0, 0], [0.7, 0.7, -1.4, 0], [0, 0, 0, 64]]) / 64
_ROWS, _COLUMNS = np.triu_indices(4)


@dataclass(frozen=True)
class ColourFit:
    axes: np.ndarray  # (4, 4): from red, green, blue and 1 to the quadratic's own axes
    weights: np.ndarray  # (1, 4), of the square along each

    def logits(self, pixels: np.ndarray) -> np.ndarray:
        along = cv2.transform(cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA).astype(np.float32), self.axes)
        return cv2.transform(np.square(along, out=along), self.weights)


def fit_colours(pixels: np.ndarray, is_one: np.ndarray, is_other: np.ndarray) -> ColourFit:
    """Fit logits that are above 0 for the colours of `is_one`. Both kinds weigh the same."""
    places = [np.flatnonzero(mask) for mask in (is_one, is_other)]
    one, other = (pixels.reshape(-1, 3)[own[np.arange(_EXAMPLES) * len(own) // _EXAMPLES]] for own in places)
    # The blends imitate the pixels of a soft edge, so that the outline falls in the middle of it.
    shares = np.where(np.arange(_EXAMPLES) % _BLENDS, 0, _BLENDED_SHARE)[:, None]
    examples = np.vstack([one + shares * (1.0 * other - one), other + shares * (1.0 * one - other)])
    colours = examples @ _OPPONENTS[:, :3].T + _OPPONENTS[:, 3]
    terms, wanted = colours[:, _ROWS] * colours[:, _COLUMNS], np.repeat([1.0, 0.0], _EXAMPLES)
    weights, ridge = np.zeros(len(_ROWS)), _RIDGE * _EXAMPLES * np.eye(len(_ROWS))
    for _ in range(_STEPS):
        said = sigmoid(terms @ weights)
        curvature = (terms.T * (said * (1 - said))) @ terms + ridge
        weights += np.linalg.solve(curvature, terms.T @ (wanted - said) - ridge @ weights)
    form = np.zeros((4, 4))
    form[_ROWS, _COLUMNS] = weights / 2
    strengths, axes = np.linalg.eigh(form + form.T)
    return ColourFit(axes.T @ _OPPONENTS / (1, 1, 1, 255), strengths[None])
