"""Comparing treatments, with the plot as the unit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from leafgauge.trials.analysis.least_squares import MAX_LEVELS, Fit, fit_blocks, t_quantile
from leafgauge.trials.analysis.tukey import critical_ratio, letter_groups

_APART = "shares no block or site with the others, so it can't be compared with them"
_DISCONNECTED = "the design is disconnected: treatments can't be told apart from blocks or sites"


@dataclass(frozen=True)
class Anova:
    """The F test of a trial's treatments. A figure that the design can't give is None.

    Attributes:
        df: The residual degrees of freedom.
        mse: The residual mean square.
        f: The treatments' F value.
        p: Its p value.
        lsd: The least significant difference at 5 %. If pairs of treatments differ in precision, it comes
            from their mean variance.
        hsd: Tukey's honestly significant difference, likewise.

    Example:
        >>> trial("results", "fieldbook.csv", by="variety", block="rep").anova.lsd
    """

    df: int | None = None
    mse: float | None = None
    f: float | None = None
    p: float | None = None
    lsd: float | None = None
    hsd: float | None = None


def treatment_means(
    plots: pd.DataFrame, count: int, *, adjusted: bool, lettered: bool = False
) -> tuple[pd.DataFrame, Anova]:
    """A row for each of `count` treatments. `plots` has a `value`, and numbers `group`, `site`, `block`."""
    of_group = plots.groupby("group")["value"]
    means = of_group.agg(plots="size", raw_mean="mean", sd="std").reindex(range(count))
    means["plots"] = means["plots"].fillna(0).astype(int)
    means[["mean", "se", "df", "lsd_to_best"]] = np.nan
    means["tukey_group"] = ""
    means["note"] = np.where(means["plots"] > 0, "", "no plot has a value")
    plots, problem = _comparable(plots if adjusted else plots.assign(site=0, block=0))
    groups = np.unique(plots["group"])
    means.loc[(means["plots"] > 0) & ~means.index.isin(groups), "note"] = problem
    anova = Anova()
    if len(groups):
        fit = _fit(plots)
        t = t_quantile(fit.df)
        means.loc[groups, ["mean", "se", "lsd_to_best"]] = np.c_[fit.means, fit.se, t * fit.sed_to_lowest]
        means.loc[groups, "df"] = fit.df
        ratio = np.nan
        if lettered and fit.sed > 0 and fit.sed_of_pairs is not None:
            ratio = critical_ratio(len(groups), fit.df)
            means.loc[groups, "tukey_group"] = letter_groups(fit.means, ratio * fit.sed_of_pairs)
        figures = (fit.mse, fit.f, fit.p, t * fit.sed, ratio * fit.sed)
        anova = Anova(fit.df, *(None if np.isnan(figure) else float(figure) for figure in figures))
    if not adjusted:  # Each error is from the mean's own plots, since spread grows with severity.
        means["se"], means["df"] = means["sd"] / np.sqrt(means["plots"]), means["plots"] - 1
    unreplicated = means["mean"].notna() & means["se"].isna()
    means.loc[unreplicated, "note"] = "not replicated, so no standard error or interval"
    reach = t_quantile(means["df"].to_numpy()) * means["se"]
    means["ci_low"], means["ci_high"] = means["mean"] - reach, means["mean"] + reach
    columns = ["plots", "mean", "se", "ci_low", "ci_high", "raw_mean", "lsd_to_best"]
    if lettered:
        columns.append("tukey_group")
    return means[[*columns, "note"]], anova


def ranks(values: pd.Series) -> pd.Series:
    """1 is the least disease. Values that only rounding parts share a rank."""
    return values.round(9).rank(method="min").astype("Int64")


def _comparable(plots: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The plots of the part of the design that links most treatments, and why the rest are not among them."""
    if plots.empty:
        return plots, ""
    (group, groups), (block, blocks) = pd.factorize(plots["group"]), pd.factorize(plots["block"])
    if min(len(groups), len(blocks)) > MAX_LEVELS:
        return plots[:0], f"more than {MAX_LEVELS} treatments and as many blocks can't be fitted"
    size = len(groups) + len(blocks)
    links = sparse.coo_array((np.ones(len(plots)), (group, block + len(groups))), shape=(size, size))
    part = connected_components(links, directed=False)[1][: len(groups)]
    members = np.bincount(part)
    if 2 * members.max() <= len(groups):
        return plots[:0], _DISCONNECTED
    return plots[part[group] == members.argmax()], _APART


def _fit(plots: pd.DataFrame) -> Fit:
    _, group = np.unique(plots["group"], return_inverse=True)
    _, first, block = np.unique(plots["block"], return_index=True, return_inverse=True)
    _, site, blocks_at = np.unique(plots["site"].to_numpy()[first], return_inverse=True, return_counts=True)
    # Every site weighs the same, and so does every block within it.
    weights = 1 / (len(blocks_at) * blocks_at[site])
    return fit_blocks(plots["value"].to_numpy(), group, block, weights)
