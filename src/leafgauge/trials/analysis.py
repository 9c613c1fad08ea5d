"""A trial's numbers, from the results and the field book. Plots, groups and days are still numbers here."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from leafgauge.core.errors import LeafgaugeError
from leafgauge.measuring.scales import HORSFALL_BARRATT, Scale, parse_scale
from leafgauge.trials.dating import book_days, sample_days, visits
from leafgauge.trials.fieldbook import FieldBook, read_fieldbook
from leafgauge.trials.matching import NONE, Matches, match_plots
from leafgauge.trials.means import Anova
from leafgauge.trials.measured import Measured, read_measured
from leafgauge.trials.options import TrialOptions
from leafgauge.trials.plots import plot_summaries
from leafgauge.trials.progress import progress_of
from leafgauge.trials.ranking import Design, design_of, means_by_date, rank_groups, rank_plots, ranked_values
from leafgauge.trials.stored_tables import run_record
from leafgauge.trials.tables.reader import TableSource


@dataclass(frozen=True)
class Analysis:
    options: TrialOptions
    record: dict[str, Any]
    measured: Measured
    book: FieldBook
    matches: Matches
    design: Design
    scale: Scale
    row_days: np.ndarray  # of the field book
    sample_days: np.ndarray
    counted: np.ndarray  # per unit
    summaries: pd.DataFrame  # per plot and day
    points: pd.DataFrame  # those of them that curves and rankings use
    progress: pd.DataFrame
    ranked_on: str
    values: pd.Series  # each plot's, of what is ranked
    ranking: pd.DataFrame
    anova: Anova
    means: pd.DataFrame | None  # per group, site and day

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
        """Of what is ranked: groups, or without them plots."""
        if self.options.by:
            return [" / ".join(row) for row in self.design.groups.iloc[index].to_numpy().tolist()]
        return [self.book.label(plot) for plot in index]


def analyse(folder: Path, fieldbook: TableSource, options: TrialOptions) -> Analysis:
    record, measured = run_record(folder), read_measured(folder, options)
    book = read_fieldbook(fieldbook, options, measured.names.tolist())
    design, matches = design_of(book), match_plots(measured, book, options.match)
    if options.by and design.groups.empty:
        raise LeafgaugeError(f"{book.table.name}: no plot has a {' and '.join(book.groups)}. Fill it in.")
    row_days = book_days(book, options)
    sites = design.plots["site"].to_numpy()
    days = visits(
        sample_days(measured, book, matches, row_days, options), sites[matches.plot], options.visit_days
    )

    flagged = measured.flags != 0
    counted = ~np.isnan(measured.value) & ~measured.excluded & (matches.plot[measured.sample] != NONE)
    counted &= ~(flagged & options.exclude_flagged)
    if not counted.any():
        raise LeafgaugeError(
            f"Nothing in {folder} can be analysed: the plots' photos have no {measured.column}, or are all "
            "excluded. Its report.html says why."
        )
    samples = pd.DataFrame({"plot": matches.plot, "day": days})[matches.plot != NONE]
    photo = measured.sample_photo[measured.sample]
    units = pd.DataFrame(
        {"sample": measured.sample, "photo": photo, "value": measured.value, "flagged": flagged}
    )
    scale = _scale(options, record)
    summaries = plot_summaries(samples, units[counted], options.incidence_above, scale)

    points = summaries.loc[summaries["value"].notna(), ["plot", "day", "value"]]
    progress = progress_of(points.dropna(), sites)
    if points["day"].notna().any():
        points = points.dropna()
    else:
        progress.loc[points["plot"], "note"] = "no dates"
    ranked_on, values = ranked_values(points, progress, design)
    ranking, anova = rank_groups(values, design) if options.by else (rank_plots(values, design), Anova())
    means = means_by_date(points, design) if options.by else None
    return Analysis(
        *(options, record, measured, book, matches, design, scale, row_days, days, counted),
        *(summaries, points, progress, ranked_on, values, ranking, anova, means),
    )


def _scale(options: TrialOptions, record: dict[str, Any]) -> Scale:
    settings = record.get("options")
    name = options.scale or (settings.get("scale") if isinstance(settings, dict) else None)
    return parse_scale(str(name)) if name else HORSFALL_BARRATT
