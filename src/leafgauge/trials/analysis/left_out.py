"""Everything that a trial's figures leave out, each with its reason."""

import numpy as np
import pandas as pd

from leafgauge.trials.analysis.analyse import Analysis
from leafgauge.trials.measure_names import measure_name
from leafgauge.trials.observations.photo_plots import NONE
from leafgauge.trials.tables.dates import day_label


def left_out(trial: Analysis) -> pd.DataFrame:
    """Columns `what`, `name`, `reason`."""
    book = trial.book
    rows = [*_photos(trial), *_plots(trial)]
    rows += [
        ("photo not in the results", name, "the field book names it") for name in trial.matches.unmeasured
    ]
    rows += [
        (
            "field book row with no plot" if trial.scores is None else "row with no plot",
            f"row {row}",
            "its id is empty",
        )
        for row in book.rows_without_plot
    ]
    summaries = dict.fromkeys((*book.table.summary_rows, *trial.measured.photos.summary_rows))
    rows += [("row with a summary", f"row {row}", "means or totals are no plots") for row in summaries]
    return pd.DataFrame(rows, columns=["what", "name", "reason"], dtype=object)


def _photos(trial: Analysis) -> list[tuple[str, str, str]]:
    measured, plot = trial.measured, trial.matches.plot
    names, photo_of = measured.names, measured.sample_photo[measured.sample]
    units = np.bincount(photo_of, minlength=len(names))
    in_sample = np.bincount(measured.sample, minlength=len(plot))
    rows = []
    # A photo whose leaves all have their own codes needs no plot itself.
    for sample in np.flatnonzero((plot == NONE) & ((in_sample > 0) | (units[measured.sample_photo] == 0))):
        code = measured.sample_code[sample]
        reason = f"its code {code} and its name lead to no plot" if code else "its name leads to no plot"
        reason = reason if trial.scores is None else "the field book lacks its plot"
        rows.append((f"{measured.source} with no plot", names[measured.sample_photo[sample]], reason))
    failure = np.where((measured.failure == "") & (units == 0), "no row in leaves.csv", measured.failure)
    rows += [("photo left out", names[at], failure[at]) for at in np.flatnonzero(failure != "")]

    dropped = ~trial.counted & (failure == "")[photo_of] & (plot[measured.sample] != NONE)
    dropped &= ~np.isin(measured.sample, list(trial.copies))
    copies = {
        names[measured.sample_photo[copy]]: names[measured.sample_photo[of]]
        for copy, of in trial.copies.items()
    }
    rows += [("photo not counted twice", copy, f"a copy of {original}") for copy, original in copies.items()]
    causes = [measured.excluded[dropped], np.isnan(measured.value[dropped])]
    reasons = np.select(causes, ["excluded in review", f"no {measure_name(measured.column)}"], "flagged")
    what = f"{measured.unit} left out"
    rows += [
        (what, name, reason) for name, reason in zip(names[photo_of[dropped]], reasons.tolist(), strict=True)
    ]
    if trial.dated:
        undated = np.unique(photo_of[trial.counted & np.isnan(trial.sample_days)[measured.sample]])
        rows += [
            (f"{measured.source} with no date", name, "in the table of plots, but in no curve or ranking")
            for name in names[undated]
        ]
    return rows


def _plots(trial: Analysis) -> list[tuple[str, str, str]]:
    book, design = trial.book, trial.design.plots
    photographed = design.index.isin(trial.matches.plot)
    source = trial.measured.source
    rows = [
        (f"plot with no {source}", book.label(plot), f"no {source} leads to it")
        for plot in design.index[~photographed]
    ]
    rows += _missed_dates(trial, photographed)
    measured = design.index.isin(trial.summaries.dropna(subset="value")["plot"])
    causes = [~measured, trial.values.isna(), design["group"] < 0, design["block"] < 0]
    unnamed = [f"no {' or '.join(columns)} in the field book" for columns in (book.groups, book.blocks)]
    reasons = np.select(causes, ["nothing measured", trial.progress["note"].to_numpy(object), *unnamed], "")
    unranked = np.flatnonzero(photographed & (reasons != "")).tolist()
    return rows + [("plot not ranked", book.label(at), reasons[at]) for at in unranked]


def _missed_dates(trial: Analysis, photographed: np.ndarray) -> list[tuple[str, str, str]]:
    """The field book's dates on which a plot has no photo. Where it names photos, those are listed."""
    dated = ~np.isnan(trial.row_days) & photographed[trial.book.plot_of_row]
    if trial.matches.rows or not dated.any():
        return []
    seen = set(zip(trial.summaries["plot"], trial.summaries["day"], strict=True))
    due = zip(trial.book.plot_of_row[dated].tolist(), trial.row_days[dated].tolist(), strict=True)
    return [
        ("plot date with no photo", trial.book.label(plot), f"the field book lists {day_label(day)}")
        for plot, day in dict.fromkeys(due)
        if not any((plot, day - late) in seen for late in range(trial.options.visit_days))
    ]
