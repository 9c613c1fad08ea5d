"""A trial's report, and its output folder."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from leafgauge.reports.glossary import Term, glossary
from leafgauge.reports.pages import LinkedPhoto, Report
from leafgauge.reports.tables import MOST_ROWS, ShownTable, shown_table
from leafgauge.reports.workbook import columns_sheet, write_workbook
from leafgauge.trials.advice import plain_notes
from leafgauge.trials.analysis.analyse import Analysis
from leafgauge.trials.analysis.figures import Drawing, drawings_of
from leafgauge.trials.analysis.photo_list import matching_sentence, photo_list
from leafgauge.trials.analysis.result import Trial
from leafgauge.trials.analysis.wording import left_out_counts
from leafgauge.trials.figure_style import figure_files, figure_url, journal_style, save_figure
from leafgauge.trials.measure_names import measure_name, measure_title
from leafgauge.trials.observations.photo_plots import NONE
from leafgauge.trials.output_folder import output_folder, write_report
from leafgauge.trials.tables.writer import write_csv

WORKBOOK_FILE = "trial.xlsx"

_MOST_PHOTOS = 4 * MOST_ROWS  # The report's links open at most this many photos.
_SAID_ONCE = ["measure", "lsd", "incidence_above"]  # These columns are the same in every row.


def write_trial(folder: Path, result: Trial, trial: Analysis) -> None:
    with journal_style():
        drawings = drawings_of(trial)
        files = [*(f"{name}.csv" for name in result.tables), WORKBOOK_FILE, *figure_files(list(drawings))]
        with output_folder(folder, "trial", files, [trial.book.table.name, trial.measured.photos.name]):
            for name, table in result.tables.items():
                write_csv(folder / f"{name}.csv", table)
            write_workbook(folder / WORKBOOK_FILE, trial_sheets(result, trial))
            urls = {name: save_figure(drawing.figure, folder, name) for name, drawing in drawings.items()}
            write_report(folder, _report(result, trial, drawings, urls), trial.folders)


def trial_report(result: Trial, trial: Analysis) -> Report:
    """The report alone, with no file written."""
    with journal_style():
        drawings = drawings_of(trial)
        return _report(
            result, trial, drawings, {name: figure_url(each.figure) for name, each in drawings.items()}
        )


def trial_sheets(result: Trial, trial: Analysis, *, in_words: bool = False) -> dict[str, pd.DataFrame]:
    """The workbook's: the tables, the analysis of variance, the methods, and what the columns mean.

    The headers are those of the CSV files, or with `in_words` those of the report.
    """
    anova = {"anova": pd.DataFrame([asdict(result.anova)], dtype=float)} if trial.options.by else {}
    tables = result.tables | anova
    about = pd.DataFrame({"methods and notes": [result.methods, *plain_notes(result.notes)]})
    terms = {name: _terms(trial, name, table) for name, table in tables.items()}
    if in_words:
        tables = {
            name: table.rename(columns={column: term.title for column, term in terms[name].items()})
            for name, table in tables.items()
        }
    return tables | {"methods": about, "columns": columns_sheet(terms)}


def _terms(trial: Analysis, name: str, table: pd.DataFrame) -> dict[str, Term]:
    """Describe leafgauge's own columns. The field book's keep their names, whatever those are."""
    column, book = trial.measured.column, trial.book
    terms = glossary(
        *("trial", "left_out", "anova"),
        column=column,
        stem=column.removesuffix("_pct"),
        title=measure_title(column),
        amount=measure_name(column),
        ranked=measure_title(column if name == "means" else trial.ranked_column, in_sentence=True),
        units=trial.measured.units,
        above=f"{trial.options.incidence_above:g}",
    )
    theirs = [own for own in (*book.own, *book.varying) if f"fieldbook_{own}" not in table]
    has_theirs = name in ("ranking", "means", "progress", "plots")
    return {own: terms[own] for own in table if own in terms and not (has_theirs and own in theirs)}


def _report(
    result: Trial, trial: Analysis, drawings: Mapping[str, Drawing], urls: Mapping[str, str]
) -> Report:
    photos = photo_list(trial, _MOST_PHOTOS)
    links = _Links(trial, photos[photos["has_picture"]])
    figures = {
        name: (
            urls[name],
            each.caption,
            [(link, box) for at, box in each.boxes() if (link := links.plots[at])],
        )
        for name, each in drawings.items()
    }
    values = {
        "result": result,
        "trial": trial,
        "measure": measure_name(result.ranked_on),
        "figures": figures,
        "tables": _shown_tables(result, trial, photos, links),
        "notes": plain_notes(result.notes),
        "flags": list(trial.measured.flag_counts(trial.counted)),
        "left_out": left_out_counts(result.tables["left_out"]),
        "matching": matching_sentence(trial, photos) if len(photos) else "",
    }
    return Report("leafgauge.trials", "trial.html", values, links.photos)


class _Links:
    """The group of photos that each plot and treatment opens, or None if it has no photos."""

    def __init__(self, trial: Analysis, photos: pd.DataFrame) -> None:
        groups, seen = trial.design.plots["group"].tolist(), set(photos["plot_index"]) - {NONE}
        self.plots = [f"Plot {trial.book.label(at)}" if at in seen else None for at in range(len(groups))]
        names = trial.names(trial.design.groups.index) if trial.options.by else []
        seen_groups = {groups[plot] for plot in seen}
        self.treatments = [name if at in seen_groups else None for at, name in enumerate(names)]
        self.photos = []
        for photo in photos.itertuples():
            at = photo.plot_index
            plot = self.plots[at] if at != NONE else None
            treatment = names[groups[at]] if plot and names and groups[at] >= 0 else None
            amount = "not counted" if np.isnan(photo.value) else f"{photo.value:.3g} %"
            caption = ", ".join(filter(None, [plot or "No plot", photo.date, amount]))
            self.photos.append(
                LinkedPhoto(photo.photo, caption, [*filter(None, [photo.photo, plot, treatment])])
            )


def _shown_tables(
    result: Trial, trial: Analysis, photos: pd.DataFrame, links: _Links
) -> dict[str, ShownTable]:
    def plots(indices: pd.Index | pd.Series) -> list[str | None]:
        return [None if at == NONE else links.plots[at] for at in indices[:MOST_ROWS]]

    def pictured(names: pd.Series) -> list[str | None]:
        return [name if name in named else None for name in names[:MOST_ROWS]]

    tables = {name: table for name, table in result.tables.items() if name != "means"}
    tables["photos"] = photos.drop(columns=["plot_index", "has_picture"]).rename(
        columns={"value": trial.measured.column}
    )
    named = {photo.name for photo in links.photos}
    treatments = [links.treatments[at] for at in trial.ranking.index] if trial.options.by else None
    linked = {
        "ranking": {tables["ranking"].columns[1]: treatments}
        if treatments
        else {"plot": plots(trial.ranking.index)},
        "progress": {"plot": plots(trial.progress.index)},
        "plots": {"plot": plots(trial.summaries["plot"])},
        "photos": {"photo": pictured(photos["photo"]), "plot": plots(photos["plot_index"])},
        "left_out": {"name": pictured(tables["left_out"]["name"])},
    }
    shown = {}
    for name, table in tables.items():
        terms = _terms(trial, name, table)
        if name == "photos":
            terms |= glossary(
                "matching", column=trial.measured.column, title=measure_title(trial.measured.column)
            )
        # The field book's other columns come last, so that they don't push the figures out of sight.
        first = [column for column in table if column in terms or column in trial.book.groups]
        columns = [column for column in first if not (column in _SAID_ONCE and column in terms)]
        shown[name] = shown_table(
            table[columns + [own for own in table if own not in first]], terms, linked[name]
        )
    return shown
