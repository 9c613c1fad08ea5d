"""What a trial is ranked on, and the ranking."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from leafgauge.trials.analysis.means import Anova, ranks, treatment_means
from leafgauge.trials.observations.fieldbook import FieldBook


@dataclass(frozen=True)
class Design:
    plots: pd.DataFrame  # Each plot has its site, group and block as numbers, or -1 where missing.
    groups: pd.DataFrame  # Each group has its --by columns.
    adjusted: bool  # If set, means are adjusted for blocks, or for sites alone.

    def sites_of(self, plots: pd.Series | np.ndarray) -> np.ndarray:
        return self.plots["site"].to_numpy()[plots]


def design_of(book: FieldBook) -> Design:
    sites = pd.factorize(book.plots["site"])[0]
    group, block = _numbered(book.groups), _numbered(book.blocks, sites)
    first = np.unique(group, return_index=True)[1][int(group.min() < 0) :]
    plots = pd.DataFrame({"site": sites, "group": group, "block": block})
    adjusted = bool(len(book.blocks.columns) or sites.max())
    return Design(plots, book.groups.iloc[first].reset_index(drop=True), adjusted)


def _numbered(columns: pd.DataFrame, *within: np.ndarray) -> np.ndarray:
    rows = zip(columns.to_numpy().tolist(), *within, strict=True)
    numbers: dict[tuple[object, ...], int] = {}
    return np.array(
        [-1 if "" in row else numbers.setdefault((*row, *site), len(numbers)) for row, *site in rows]
    )


def ranked_values(points: pd.DataFrame, progress: pd.DataFrame, design: Design) -> tuple[str, pd.Series]:
    """The name of what is ranked ("value" for a single assessment), and each plot's."""
    dates = points["day"].groupby(design.sites_of(points["plot"])).nunique()
    if dates.empty or dates.max() < 2:
        return "value", points.set_index("plot")["value"].reindex(progress.index)
    # A longer season has a larger area, whatever grows in it.
    standardised = "audpc_relative" if "audpc_relative" in progress else "audpc_per_day"
    name = standardised if progress["days"].nunique() > 1 else "audpc"
    return name, progress[name]


def rank_groups(values: pd.Series, design: Design) -> tuple[pd.DataFrame, Anova]:
    """Indexed by group, from the least disease."""
    means, anova = treatment_means(
        _usable(design, values), len(design.groups), adjusted=design.adjusted, lettered=True
    )
    means.insert(0, "rank", ranks(means["mean"]))
    lsd = pd.Series(anova.lsd, means.index, float).where(means["mean"].notna())
    differs = np.where(means["mean"] - means["mean"].min() > means["lsd_to_best"] + 1e-9, "yes", "no")
    means.insert(
        means.columns.get_loc("tukey_group"),
        "worse_than_best",
        np.where(means["lsd_to_best"].isna(), "", differs),
    )
    means.insert(means.columns.get_loc("lsd_to_best"), "lsd", lsd)
    return means.sort_values("rank", kind="stable"), anova


def rank_plots(values: pd.Series, design: Design) -> pd.DataFrame:
    """Indexed by plot, and ranked within each site."""
    sites = design.plots["site"]
    table = pd.DataFrame({"rank": values.groupby(sites).transform(ranks).astype("Int64"), "mean": values})
    return table.assign(site=sites).sort_values(["site", "rank"]).drop(columns="site")


def means_by_date(points: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Each group's mean at each site and day, adjusted as the ranking is."""
    tables = []
    sites = design.sites_of(points["plot"])
    for (site, day), visit in points.groupby([sites, "day"], dropna=False):
        plots = _usable(design, visit.set_index("plot")["value"])
        group, groups = pd.factorize(plots["group"], sort=True)
        means, _ = treatment_means(plots.assign(group=group), len(groups), adjusted=design.adjusted)
        tables.append(means.drop(columns="lsd_to_best").assign(group=groups, site=site, day=day))
    return pd.concat(tables, ignore_index=True).sort_values(["site", "group", "day"]).reset_index(drop=True)


def _usable(design: Design, values: pd.Series) -> pd.DataFrame:
    plots = design.plots.loc[values.index].assign(value=values).dropna()
    return plots[(plots["group"] >= 0) & (plots["block"] >= 0)]
