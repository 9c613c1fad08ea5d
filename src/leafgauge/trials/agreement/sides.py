"""The two tables that `agree` compares, each with a row for each value."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.spreadsheets import unescape_cell
from leafgauge.results.folder import RUN_FILE
from leafgauge.trials.advice import Advice, Choice, advice_in, column_choices
from leafgauge.trials.analysis.analyse import analyse
from leafgauge.trials.analysis.left_out import left_out
from leafgauge.trials.analysis.photo_list import photos_by_visit
from leafgauge.trials.column_names import PHOTO_COLUMNS, PLOT_COLUMNS, RATER_COLUMNS, headers_among
from leafgauge.trials.key_columns import site_column
from leafgauge.trials.measured import SEVERITY
from leafgauge.trials.observations.observed import observed_photos
from leafgauge.trials.observations.plot_column import finest_column
from leafgauge.trials.options import AgreeOptions, TrialOptions, listed, split_list
from leafgauge.trials.score_layouts import date_column, long_scores, names_percent
from leafgauge.trials.spellings import one_spelling, plain_name
from leafgauge.trials.stored_tables import run_record
from leafgauge.trials.tables.cells import header_key
from leafgauge.trials.tables.dates import day_label
from leafgauge.trials.tables.reader import Remedy, TableSource, options_named, read_table
from leafgauge.trials.tables.records import as_records
from leafgauge.trials.tables.table import Table, is_percent


@dataclass(frozen=True)
class Side:
    table: Table
    column: str  # This column holds the values. The table may lack it.
    on: list[str]  # These columns pair the rows, once they are settled.
    folder: Path | None = None  # This is the results folder, if the table is from one.
    record: dict[str, Any] = field(default_factory=dict)
    photos: Sequence[Sequence[str]] = ()  # For a results folder, these name each row's photos.
    pooled: bool = False  # If set, a rater's several scores of a plot are averaged.
    # Each row that was left out comes with its reason.
    omitted: list[tuple[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def values(self) -> np.ndarray:
        return self.table.numbers(self.column, percent=names_percent(self.column))

    @property
    def raters(self) -> np.ndarray:
        """Each row's. Empty unless there are several."""
        names = one_spelling(self.table.names(self.table.find(*RATER_COLUMNS) or "rater"), plain_name)
        return np.where(names == "", "unnamed", names) if len(set(names) - {""}) > 1 else names[:0]


def read_sides(reference: TableSource, estimate: TableSource, options: AgreeOptions) -> list[Side]:
    if options.estimate_on and len(listed(options.on)) != len(listed(options.estimate_on)):
        raise LeafgaugeError("Give --estimate-on once for each --on.")
    sides = _read_both(reference, estimate, options, by_leaf="leaf" in map(header_key, listed(options.on)))
    if not options.on and any(_lists_leaves(side.table) for side in sides):
        sides = _read_both(reference, estimate, options, by_leaf=True)
    for at, side in enumerate(sides):
        other = sides[1 - at]
        if side.folder and not other.folder and _of_plots(other, side):
            sides[at], sides[1 - at] = _by_plot(side, side.folder, other, options)
            break
    return sides


def key_choices(headers: Sequence[str]) -> list[Choice]:
    """Offer each column of a rater's table as the one that names the photos, or the plots."""
    return [
        *column_choices("{} names the photos", "on", headers, estimate_on="photo"),
        *column_choices("{} names the plots", "on", headers, estimate_on=()),
    ]


def _lists_leaves(table: Table) -> bool:
    leaves = {
        (photo, leaf) for photo, leaf in zip(table.names("photo"), table.names("leaf"), strict=True) if photo
    }
    return len({photo for photo, _ in leaves}) < len(leaves)


def _read_both(
    reference: TableSource, estimate: TableSource, options: AgreeOptions, *, by_leaf: bool
) -> list[Side]:
    file = "leaves.csv" if by_leaf else "photos.csv"
    first = _read(reference, file, options, "column")
    theirs = replace(
        options,
        on=options.estimate_on or options.on,
        column=options.estimate_column or options.column,
        encoding=options.estimate_encoding,
        sheet=options.estimate_sheet,
    )
    with options_named("estimate"):
        second = _read(estimate, file, theirs, "estimate_column")
    if options.raters and not (first.table.find("rater") or second.table.find("rater")):
        raise LeafgaugeError(
            Advice(
                f"The raters have no columns in {first.table.name} or {second.table.name}.",
                "Give --raters the header of each rater's column.",
            )
        )
    # A rater's name for severity is not one that results have.
    if second.folder and not (
        options.estimate_column or second.table.find(second.column) or is_percent(second.column)
    ):
        second = replace(second, column=SEVERITY)
    return [first, second]


def _read(source: TableSource, file: str, options: AgreeOptions, option: str) -> Side:
    folder, record, on = None, {}, listed(options.on)
    if not isinstance(source, pd.DataFrame):
        given, source = Path(source), Path(source) / file if Path(source).is_dir() else Path(source)
        if given.is_dir() or (
            source.name in ("photos.csv", "leaves.csv") and source.with_name(RUN_FILE).exists()
        ):
            folder, record = source.parent, run_record(source.parent)
    known = ["photo"] if folder else on or [*PHOTO_COLUMNS[:1], *PLOT_COLUMNS, *PHOTO_COLUMNS[1:]]
    remedy = Remedy("Name the column that pairs the rows with --on.", key_choices)
    table = read_table(source, known, encoding=options.encoding, sheet=options.sheet, remedy=remedy)
    if folder:
        photos = [[unescape_cell(name.strip())] for name in table.cells("photo").tolist()]
        return Side(table, options.column or SEVERITY, on, folder, record, photos)
    table = as_records(table, known)
    if not on and not table.find("photo", *PLOT_COLUMNS):
        table = table.with_column("photo", table.cells(table.find(*PHOTO_COLUMNS) or "photo"))
    raters = split_list(options.raters)
    scores = long_scores(table, options.column, option, raters if table.find(*raters) else ())
    # Ratings such as 1 to 9 are not compared with percentages unless the user says so.
    column = scores.column if scores.column and (options.column or scores.is_percent()) else None
    table = scores.table
    ids = table.find(*known)
    if not (on or table.find("date")) and ids and (dates := date_column(table, table.names(ids))):
        table = table.with_column("date", table.cells(dates))
    omitted = [(f"row {row}", "a summary") for row in table.summary_rows]
    return Side(table, column or options.column or SEVERITY, on, omitted=omitted)


def _of_plots(scores: Side, results: Side) -> bool:
    if scores.on:
        return not results.table.find(results.on[0])
    return bool(scores.table.find(*PLOT_COLUMNS)) and not any(scores.table.names("photo"))


def _by_plot(results: Side, folder: Path, scores: Side, options: AgreeOptions) -> tuple[Side, Side]:
    """The results as each plot's mean on each date. The scores' table serves as the field book."""
    table = scores.table
    plot = scores.on[0] if scores.on else None
    site = site_column(table, plot or finest_column(table, headers_among(table, PLOT_COLUMNS)))
    settings = TrialOptions(
        plot=plot,
        site=site,
        value=results.column if results.column != SEVERITY else None,
        match=options.match,
        date_from=options.date_from,
        date_order=options.date_order,
        exclude_flagged=options.exclude_flagged,
    )
    try:
        trial = analyse(
            observed_photos([folder], table.without("date", "photo", scores.column), settings), settings
        )
    except LeafgaugeError as error:
        raise LeafgaugeError(_for_agreement(advice_in(error))) from None
    summaries = trial.summaries[trial.summaries["units"] > 0]
    ids = trial.book.plots.iloc[summaries["plot"]]
    columns = {
        "plot": ids["plot"],
        "site": ids["site"],
        "date": map(day_label, summaries["day"]),
        trial.measured.column: map(repr, summaries["value"].tolist()),
        "flags": np.where(summaries["flagged"] > 0, "flagged", ""),
    }
    cells = [np.array(list(column), object) for column in columns.values()]
    means = Table(results.table.name, list(columns), cells, np.arange(len(summaries)) + 2)
    keys = [(trial.book.plot_column, "plot"), *([(site, "site")] if site else [])]
    scored_twice = bool(table.find("date")) and _has_visits(
        table, [key for key, _ in keys], options.date_order
    )
    seen_twice = summaries["plot"].duplicated().any()
    asked = not plot or "date" in map(header_key, scores.on)
    if trial.dated and table.find("date") and (asked or scored_twice or seen_twice):
        keys.append(("date", "date"))
    elif scored_twice:
        raise LeafgaugeError(
            f"{table.name} has scores of a plot on several dates, and the photos have no dates. Put them in "
            "their names or folders."
        )
    elif seen_twice:
        raise LeafgaugeError(
            f"{folder} has photos of a plot on several dates. Give {table.name} a date column."
        )
    lost = left_out(trial)
    lost = lost[lost["what"].str.startswith(("photo", "leaf"))]
    omitted = [(name, what) for what, name, _ in lost.to_numpy().tolist()]
    note = f"Photos were averaged for each {trial.book.plot_column} of {Path(table.name).name}."
    ours = replace(
        results,
        table=means,
        column=trial.measured.column,
        on=[key for _, key in keys],
        photos=photos_by_visit(trial, summaries),
        omitted=omitted,
        notes=[note, *trial.notes],
    )
    return ours, replace(scores, on=[key for key, _ in keys], pooled=True)


def _for_agreement(advice: Advice) -> Advice:
    """A trial's advice, in the options that `agree` has. Here the photos are dated without the table."""
    hint = re.sub(r"--plot\b", "--on", advice.hint)
    if re.search("--(date |site)", hint):
        hint += " --date and --site are options of 'leafgauge trial': run it, and compare with its plots.csv."
    choices = [
        Choice(label, {name: value for name, value in options.items() if name != "date"})
        for label, options in advice.renaming({"plot": "on"})
        if not (options.get("date") or options.get("site") or options.get("date_from") == "fieldbook")
    ]
    return Advice(advice.problem, hint, choices)


def _has_visits(table: Table, keys: list[str], date_order: str | None) -> bool:
    days = pd.Series(table.days("date", date_order))
    return bool(days.groupby([table.names(key) for key in keys]).nunique().max() > 1)
