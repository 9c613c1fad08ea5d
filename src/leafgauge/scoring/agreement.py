"""How well estimates agree with reference values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_Z_95 = 1.959964


@dataclass(frozen=True)
class Agreement:
    """A part that would divide by zero is None."""

    n: int
    ccc: float | None = None  # Lin's concordance correlation coefficient
    ccc_low: float | None = None  # its 95 % interval
    ccc_high: float | None = None
    r: float | None = None  # Pearson
    bias: float | None = None  # mean of estimate minus reference
    mae: float | None = None


def agreement(reference: Sequence[float | None], estimate: Sequence[float | None]) -> Agreement:
    """Pairs that lack either value are dropped; `n` counts the rest."""
    pairs = [(x, y) for x, y in zip(reference, estimate, strict=True) if x is not None and y is not None]
    n = len(pairs)
    if n == 0:
        return Agreement(0)
    x, y = np.array(pairs, float).T
    bias, mae = float(np.mean(y - x)), float(np.mean(np.abs(y - x)))
    # Lin (1989) divides by n, not n - 1. `ptp` keeps rounding from giving equal values a spread.
    sd_x, sd_y = (float(values.std()) if np.ptp(values) else 0.0 for values in (x, y))
    covariance = float(np.mean((x - x.mean()) * (y - y.mean()))) if sd_x and sd_y else 0.0
    spread = sd_x**2 + sd_y**2 + bias**2
    if n < 2 or spread == 0:
        return Agreement(n, bias=bias, mae=mae)
    ccc = max(-1.0, min(1.0, 2 * covariance / spread))
    if not (sd_x and sd_y):
        return Agreement(n, ccc, bias=bias, mae=mae)
    r = max(-1.0, min(1.0, covariance / (sd_x * sd_y)))
    low, high = _interval(ccc, r, bias / math.sqrt(sd_x * sd_y), n)
    return Agreement(n, ccc, low, high, r, bias, mae)


def _interval(ccc: float, r: float, shift: float, n: int) -> tuple[float | None, float | None]:
    """Lin's asymptotic standard error, applied on Fisher's z scale."""
    if n < 3 or r == 0 or abs(ccc) == 1:
        return None, None
    variance = (
        (1 - r**2) * ccc**2 * (1 - ccc**2) / r**2
        + 2 * ccc**3 * (1 - ccc) * shift**2 / r
        - ccc**4 * shift**4 / (2 * r**2)
    ) / (n - 2)
    reach = _Z_95 * math.sqrt(max(variance, 0)) / (1 - ccc**2)
    return math.tanh(math.atanh(ccc) - reach), math.tanh(math.atanh(ccc) + reach)
