"""A trial's numbers, from what was observed. Plots, groups and days are still numbers here."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from leafgauge.core.errors import LeafgaugeError
from leafgauge.measuring.rating_scales import HORSFALL_BARRATT, Scale, parse_scale
from leafgauge.trials.advice import Advice
from leafgauge.trials.analysis.means import Anova
from leafgauge.trials.analysis.plot_summaries import plot_summaries
from leafgauge.trials.analysis.progress import progress_of
from leafgauge.trials.analysis.ranking import (
    Design,
    design_of,
    means_by_date,
    rank_groups,
    rank_plots,
    ranked_values,
)
from leafgauge.trials.observations.observed import Observed
from leafgauge.trials.observations.photo_plots import NONE
from leafgauge.trials.options import TrialOptions
from leafgauge.trials.tables.table import is_percent


@dataclass(frozen=True, kw_only=True)
class Analysis(Observed):
    options: TrialOptions
    design: Design
    scale: Scale | None  # Scores that are not percentages have no scale.
    counted: np.ndarray  # This says whether each unit is counted.
    summaries: pd.DataFrame  # There is a row for each plot and day.
    points: pd.DataFrame  # Curves and rankings use only these of the summaries.
    progress: pd.DataFrame
    ranked_on: str
    values: pd.Series  # The ranking rests on these values, one for each plot.
    ranking: pd.DataFrame
    anova: Anova
    means: pd.DataFrame | None  # There is a row for each group, site and day.

    @property
    def dated(self) -> bool:
        return bool(self.points["day"].notna().any())

    @property
    def ranked_column(self) -> str:
        return self.measured.column if self.ranked_on == "value" else self.ranked_on

    @property
    def placed(self) -> pd.DataFrame:
        """The `row`, `column` and `site` of each plot that has a place in the field."""
        if (places := self.book.places) is None:
            return pd.DataFrame()
        return places.assign(site=self.design.plots["site"])[(places != "").all(axis=1)]

    def names(self, index: pd.Index) -> list[str]:
        """Name what is ranked: the groups, or the plots if there are no groups."""
        if self.options.by:
            return [" / ".join(row) for row in self.design.groups.iloc[index].to_numpy().tolist()]
        return [self.book.label(plot) for plot in index]


def analyse(observed: Observed, options: TrialOptions) -> Analysis:
    measured, book, matches, days = observed.measured, observed.book, observed.matches, observed.sample_days
    design = design_of(book)
    if options.by and design.groups.empty:
        raise LeafgaugeError(f"{book.table.name}: no plot has a {' and '.join(book.groups)}. Fill it in.")
    sites = design.plots["site"].to_numpy()

    flagged = measured.flags != 0
    counted = ~np.isnan(measured.value) & ~measured.excluded & (matches.plot[measured.sample] != NONE)
    counted &= ~(flagged & options.exclude_flagged)
    counted &= ~np.isin(measured.sample, list(observed.copies))
    if not counted.any() and observed.scores is not None:
        raise LeafgaugeError(
            Advice(
                f"{observed.scores.name}: no plot has a score. Fill them in.", "--value names another column."
            )
        )
    if not counted.any():
        raise LeafgaugeError(
            f"Nothing in {' or '.join(observed.records)} can be analysed: the plots' photos have no "
            f"{measured.column}, or are all excluded. The report of the results says why."
        )
    samples = pd.DataFrame({"plot": matches.plot, "day": days})[matches.plot != NONE]
    photo = measured.sample_photo[measured.sample]
    units = pd.DataFrame(
        {"sample": measured.sample, "photo": photo, "value": measured.value, "flagged": flagged}
    )
    scale = _scale(options, observed.records) if is_percent(measured.column) else None
    summaries = plot_summaries(samples, units[counted], options.incidence_above, scale)

    points = summaries.loc[summaries["value"].notna(), ["plot", "day", "value"]]
    progress = progress_of(points.dropna(), sites, percent=bool(scale))
    if points["day"].notna().any():
        points = points.dropna()
    else:
        progress.loc[points["plot"], "note"] = "no dates"
    ranked_on, values = ranked_values(points, progress, design)
    ranking, anova = rank_groups(values, design) if options.by else (rank_plots(values, design), Anova())
    means = means_by_date(points, design) if options.by else None
    return Analysis(
        **vars(observed),
        options=options,
        design=design,
        scale=scale,
        counted=counted,
        summaries=summaries,
        points=points,
        progress=progress,
        ranked_on=ranked_on,
        values=values,
        ranking=ranking,
        anova=anova,
        means=means,
    )


def _scale(options: TrialOptions, records: dict[str, dict[str, Any]]) -> Scale:
    settings = [record.get("options") for record in records.values()]
    measured = {str(each.get("scale") or "") if isinstance(each, dict) else "" for each in settings}
    name = options.scale or (measured.pop() if len(measured) == 1 else None)
    return parse_scale(name) if name else HORSFALL_BARRATT
