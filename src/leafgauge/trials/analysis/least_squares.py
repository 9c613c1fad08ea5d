"""Treatment means adjusted for blocks: the fixed-effects model `value = treatment + block + error`.

The factor with more levels is absorbed, as in the intra-block analysis of incomplete block designs, so that
thousands of varieties need no matrix of their size.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse, special

CONFIDENCE = 0.95
MAX_LEVELS = 6000  # The smaller factor may have this many levels, since a matrix of that size is inverted.
MAX_LETTERED = 500  # Up to this many treatments get letter groups, which compare every pair.

_ROWS_AT_ONCE = 500


@dataclass(frozen=True)
class Fit:
    """Variances are NaN where the design leaves no degree of freedom."""

    means: np.ndarray
    se: np.ndarray
    sed_to_lowest: np.ndarray  # This is the standard error of each mean's difference from the lowest.
    sed_of_pairs: np.ndarray | None  # It is None above MAX_LETTERED treatments.
    sed: float  # This is the root of the mean variance of all pairs' differences.
    df: int
    mse: float
    f: float  # This is the F ratio of treatments, after blocks.
    p: float


def t_quantile(df: np.ndarray | int) -> np.ndarray:
    return special.stdtrit(df, (1 + CONFIDENCE) / 2)


def fit_blocks(values: np.ndarray, treatment: np.ndarray, block: np.ndarray, weights: np.ndarray) -> Fit:
    """The design must be connected, with levels numbered from 0. Means average blocks by `weights`."""
    count = treatment.max() + 1
    absorbs_treatments = count >= len(weights)
    large, small = (treatment, block) if absorbs_treatments else (block, treatment)
    sizes, small_sizes = np.bincount(large), np.bincount(small)
    incidence = sparse.csr_array((np.ones(len(values)), (large, small)))
    shares = sparse.diags_array(1 / sizes) @ incidence
    information = (sparse.diags_array(small_sizes.astype(float)) - incidence.T @ shares).toarray()
    # This makes the matrix invertible, and changes nothing that can be estimated.
    information += 1 / len(small_sizes)
    inverse = linalg.inv(information.T, overwrite_a=True, check_finite=False).T

    large_means = np.bincount(large, values) / sizes
    small_effects = inverse @ np.bincount(small, values - large_means[large])
    large_effects = large_means - shares @ small_effects
    residual_ss = np.sum((values - large_effects[large] - small_effects[small]) ** 2)

    # The means' covariance is mse x (diag(own) + common + (rows - centre) inverse (rows - centre)').
    if absorbs_treatments:
        means = large_effects + weights @ small_effects
        own, common, rows, centre = 1 / sizes, 0.0, sparse.csr_array(shares), weights
    else:
        means = small_effects + weights @ large_effects
        own, common = np.zeros(count), np.sum(weights**2 / sizes)
        rows, centre = sparse.eye_array(count, format="csr"), shares.T @ weights
    parts = (rows[start : start + _ROWS_AT_ONCE] for start in range(0, count, _ROWS_AT_ONCE))
    squares = np.concatenate([part.multiply(part @ inverse).sum(axis=1) for part in parts])

    def spread_from(point: np.ndarray) -> np.ndarray:
        towards = inverse @ point
        return np.maximum(squares - 2 * (rows @ towards) + point @ towards, 0)

    df = int(len(values) - count - len(weights) + 1)
    # Rounding must not pass for an error term where the plots fit exactly.
    residual_ss *= residual_ss > 1e-22 * np.sum(values**2)
    mse = residual_ss / df if df else np.nan
    lowest = int(means.argmin())
    to_lowest = own + own[lowest] + spread_from(rows[[lowest]].toarray()[0])
    to_lowest[lowest] = np.nan
    pairs = 2 * own.mean() + 2 * spread_from(rows.mean(axis=0)).sum() / (count - 1) if count > 1 else np.nan
    block_ss = np.sum((values - (np.bincount(block, values) / np.bincount(block))[block]) ** 2)
    f = max(block_ss - residual_ss, 0) / (count - 1) / mse if count > 1 and mse > 0 else np.nan
    se = np.sqrt(mse * (own + common + spread_from(centre)))
    of_pairs = None
    if count <= MAX_LETTERED:
        alone = own + squares
        of_pairs = np.sqrt(mse * np.maximum(alone[:, None] + alone - 2 * (rows @ (rows @ inverse).T), 0))
    p = special.fdtrc(count - 1, df, f)
    return Fit(means, se, np.sqrt(mse * to_lowest), of_pairs, np.sqrt(mse * pairs), df, mse, f, p)
