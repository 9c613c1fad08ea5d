"""What was seen in which plot on which day, from results folders."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from leafgauge.trials.measured import Measured
from leafgauge.trials.observations.copies import find_copies
from leafgauge.trials.observations.fieldbook import FieldBook, fieldbook_of
from leafgauge.trials.observations.photo_dates import book_days, folder_visits, sample_days, visits
from leafgauge.trials.observations.photo_plots import Matches, match_plots
from leafgauge.trials.observations.plot_column import plot_column
from leafgauge.trials.observations.result_folders import origin_of, read_folders
from leafgauge.trials.options import TrialOptions
from leafgauge.trials.score_layouts import plot_attributes
from leafgauge.trials.tables.table import Table


@dataclass(frozen=True, kw_only=True)
class Observed:
    measured: Measured
    book: FieldBook
    matches: Matches
    row_days: np.ndarray  # Each row of the field book has a day.
    sample_days: np.ndarray
    # Each sample of a photo has the source of its date.
    date_sources: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint8))
    folders: dict[str, Path] = field(default_factory=dict)  # The results folders are keyed by their labels.
    # Each results folder has the record of its run.
    records: dict[str, dict[str, Any]] = field(default_factory=dict)
    copies: dict[int, int] = field(default_factory=dict)  # This maps each copy to the sample that it repeats.
    scores: Table | None = None  # The table has the one column that was analysed.
    notes: list[str] = field(default_factory=list)


def observed_photos(folders: Sequence[Path], table: Table, options: TrialOptions) -> Observed:
    results, table = read_folders(folders, options), plot_attributes(table)
    measured = results.measured
    book = fieldbook_of(table, options.plot or plot_column(table, measured, options), options)
    matches, row_days = match_plots(measured, book, options.match), book_days(book, options)
    days, date_sources = sample_days(measured, book, matches, row_days, options)
    sites = pd.factorize(book.plots["site"])[0][matches.plot]
    notes: list[str] = []
    if folders[1:] and options.date_from != "none" and np.isnan(row_days).all():
        days, notes = folder_visits(measured, results.folder_of, matches.plot, sites, days)
    days = visits(days, sites, options.visit_days)
    copies, repeats = find_copies(measured, results.contents, matches.plot, days)
    if len(set(map(origin_of, results.records.values()))) > 1:
        notes.append("The results are from different models or versions, which the methods name.")
    return Observed(
        measured=measured,
        book=book,
        matches=matches,
        row_days=row_days,
        sample_days=days,
        date_sources=date_sources,
        folders=dict(zip(results.records, folders, strict=True)),
        records=results.records,
        copies=copies,
        notes=notes + repeats,
    )
