"""How well estimates agree with reference values."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

_Z_95 = 1.959964


@dataclass(frozen=True)
class Agreement:
    """Agreement between paired values. A figure that would need a division by zero is None."""

    n: int
    ccc: float | None = None  # Lin's concordance correlation coefficient.
    ccc_low: float | None = None  # This and the next bound its 95 % confidence interval.
    ccc_high: float | None = None
    r: float | None = None  # Pearson's correlation.
    bias: float | None = None  # The mean of estimate minus reference.
    mae: float | None = None


def agreement(reference: Sequence[float | None], estimate: Sequence[float | None]) -> Agreement:
    """Compare estimates with reference values. Pairs that lack either value are dropped."""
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


def _standard_error(ccc: float, r: float, shift: float, n: int) -> float | None:
    """Return Lin's asymptotic standard error of the CCC."""
    if n < 3 or r == 0 or abs(ccc) == 1:
        return None
    variance = (
        (1 - r**2) * ccc**2 * (1 - ccc**2) / r**2
        + 2 * ccc**3 * (1 - ccc) * shift**2 / r
        - ccc**4 * shift**4 / (2 * r**2)
    ) / (n - 2)
    return math.sqrt(max(variance, 0))


def _interval(ccc: float, r: float, shift: float, n: int) -> tuple[float | None, float | None]:
    """Return the CCC's 95 % confidence interval, computed on Fisher's z scale."""
    if (error := _standard_error(ccc, r, shift, n)) is None:
        return None, None
    reach = _Z_95 * error / (1 - ccc**2)
    return math.tanh(math.atanh(ccc) - reach), math.tanh(math.atanh(ccc) + reach)


@dataclass(frozen=True)
class FullAgreement(Agreement):
    """Adds the parts of the CCC, and Bland and Altman's limits of estimate minus reference."""

    ccc_se: float | None = None
    bias_correction: float | None = None  # Lin's C_b. The CCC is r times this.
    scale_shift: float | None = None  # Lin's v, which is 1 if there is no shift.
    location_shift: float | None = None  # Lin's u, which is 0 if there is no shift.
    sd: float | None = None  # The standard deviation of the differences.
    limit_low: float | None = None
    limit_high: float | None = None


def full_agreement(reference: np.ndarray, estimate: np.ndarray) -> FullAgreement:
    """Compare estimates with reference values, none of which may be missing."""
    found = agreement(reference.tolist(), estimate.tolist())
    parts = asdict(found)
    if found.n > 1 and found.bias is not None:
        sd = float(np.std(estimate - reference, ddof=1))
        parts |= {"sd": sd, "limit_low": found.bias - _Z_95 * sd, "limit_high": found.bias + _Z_95 * sd}
    if found.r is not None and found.ccc is not None and found.bias is not None:
        scale = float(estimate.std() / reference.std())
        shift = found.bias / math.sqrt(estimate.std() * reference.std())
        parts |= {
            "ccc_se": _standard_error(found.ccc, found.r, shift, found.n),
            "bias_correction": 2 / (scale + 1 / scale + shift**2),
            "scale_shift": scale,
            "location_shift": shift,
        }
    return FullAgreement(**parts)


def weighted_kappa(reference: np.ndarray, estimate: np.ndarray) -> float | None:
    """Return Cohen's kappa with quadratic weights.

    The values are positions on the rating scale, so that unused classes keep their distance.
    """
    if not len(reference) or not np.ptp(np.r_[reference, estimate]):
        return None
    by_chance = reference.var() + estimate.var() + (reference.mean() - estimate.mean()) ** 2
    return float(1 - np.mean((reference - estimate) ** 2) / by_chance)
