"""What was seen in which plot on which day, from a table of visual scores."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from leafgauge.core.errors import LeafgaugeError
from leafgauge.trials.advice import Advice, column_choices, date_choices, date_source_choices, plot_id_choices
from leafgauge.trials.column_names import (
    BLOCK_COLUMNS,
    PLOT_COLUMNS,
    SITE_COLUMNS,
    TREATMENT_COLUMNS,
    headers_among,
)
from leafgauge.trials.key_columns import plot_keys
from leafgauge.trials.measured import SEVERITY, Measured
from leafgauge.trials.observations.fieldbook import FieldBook, fieldbook_of, read_plots
from leafgauge.trials.observations.observed import Observed
from leafgauge.trials.observations.photo_dates import visits
from leafgauge.trials.observations.photo_plots import NONE, Matches
from leafgauge.trials.observations.plot_column import finest_column
from leafgauge.trials.observations.undated import TIME_COLUMN
from leafgauge.trials.options import TrialOptions, listed
from leafgauge.trials.score_layouts import (
    date_column,
    long_scores,
    names_percent,
    plot_attributes,
    varying_columns,
)
from leafgauge.trials.spellings import plain_name
from leafgauge.trials.tables.cells import header_key, mapped
from leafgauge.trials.tables.excel import WITH_FORMATS, WITHOUT_FORMATS
from leafgauge.trials.tables.reader import TableSource
from leafgauge.trials.tables.table import Table, is_percent

SCORE = "score"  # A value that is not a percentage has this name.

_OTHER_TRIALS = ("year", "season", "disease", "pathogen", *SITE_COLUMNS)
_OCCASIONS = (*_OTHER_TRIALS, "stage", "growthstage")


def observed_scores(source: TableSource, fieldbook: "TableSource | None", options: TrialOptions) -> Observed:
    if options.match or options.date_from in ("name", "exif"):
        raise LeafgaugeError(
            "--match and --date-from name or exif are for photos. Leave them out for scores."
        )
    design = [*listed(options.by), *listed(options.block), *listed(options.site)]
    scores = long_scores(_read_scores(source, fieldbook, options), options.value, "value")
    table, column = scores.table, scores.column
    if column is None:
        raise LeafgaugeError(
            Advice(
                f"{table.name} has no column '{options.value or SEVERITY}', and no dates as columns.",
                f"Name one of {', '.join(table.headers[:30])} with --value.",
                column_choices("The scores are in {}", "value", table.headers),
            )
        )
    if fieldbook is None:
        table = _with_plots(table, design, options)
        ids = options.plot or finest_column(table, headers_among(table, PLOT_COLUMNS))
        book = fieldbook_of(table.without(column), ids, options)
        table, plots = table.where(table.names(ids) != ""), book.plot_of_row
    else:
        book, plots = _plots_in(
            plot_attributes(read_plots(fieldbook, for_one_of_two(fieldbook, options))), table, options
        )
    percent = scores.is_percent()
    values, days = table.numbers(column, percent=percent), _days(table.without(column), plots, options)
    days = visits(days, pd.factorize(book.plots["site"])[0][plots], options.visit_days)
    each, nothing = np.arange(len(table)), np.full(len(table), "", object)
    measured = Measured(
        unit="score",
        column=SCORE if not percent else column if column.endswith("_pct") else SEVERITY,
        photos=table,
        names=np.array([f"row {row}" for row in table.rows], object),
        failure=nothing,
        sample_photo=each,
        sample_code=nothing,
        sample=each,
        value=values,
        flags=np.zeros(len(table), np.int64),
        flag_names=[],
        excluded=np.zeros(len(table), bool),
    )
    return Observed(
        measured=measured,
        book=book,
        matches=Matches([], plots, {}, []),
        row_days=days if fieldbook is None else np.full(len(book.table), np.nan),
        sample_days=days,
        scores=table.keeping([]).with_column(column, table.cells(column)),
        notes=_unit_notes(column, values, percent) + _pooling_notes(table.without(column), plots, days),
    )


def _read_scores(source: TableSource, fieldbook: "TableSource | None", options: TrialOptions) -> Table:
    if fieldbook is None:
        return read_plots(source, options, *listed(options.by), needs_ids=False)
    # --sheet is the field book's if that has sheets, and the scores may name their ids otherwise.
    reading = TrialOptions(
        encoding=options.encoding, sheet=None if _is_workbook(fieldbook) else options.sheet
    )
    return read_plots(source, for_one_of_two(source, reading), *listed(options.plot))


def for_one_of_two(source: TableSource, options: TrialOptions) -> TrialOptions:
    """Scores and their field book share one encoding, which must not garble the one that is UTF-8."""
    if options.encoding and not isinstance(source, pd.DataFrame):
        with suppress(OSError, UnicodeError):
            if "\0" not in Path(source).read_text("utf-8"):
                return replace(options, encoding=None)
    return options


def _is_workbook(source: TableSource) -> bool:
    return (
        not isinstance(source, pd.DataFrame) and Path(source).suffix.lower() in WITH_FORMATS | WITHOUT_FORMATS
    )


def _pooling_notes(table: Table, plots: np.ndarray, days: np.ndarray) -> list[str]:
    """Warn if a plot's scores were averaged: they may be of things that have no mean."""
    known = plots != NONE
    keys = pd.DataFrame({"plot": plots, "day": days})[known]
    if not keys.duplicated().any():
        return []
    occasions = keys.groupby(["plot", "day"], dropna=False).ngroup().to_numpy()
    over = varying_columns(table.where(known), occasions, lambda name: header_key(name) != "date")
    which = f", which differ in {', '.join(over[:5])}" if over else ""
    return [f"A plot has several scores in one assessment{which}. They were averaged."]


def _unit_notes(column: str, values: np.ndarray, percent: bool) -> list[str]:
    if not percent:
        return [
            f"{column} is taken for a rating on which less is healthier, and not for a percentage, so "
            "there is no incidence or severity index. If it is a percentage, end its name with %."
        ]
    if not names_percent(column):
        return [
            Advice(f"{column} is taken for the percentage that is diseased.", "--value names another column.")
        ]
    given = values[~np.isnan(values)]
    if not is_percent(column) and (given <= 1).all() and (given % 1).any():
        return [f"{column} is taken for percentages, though none is above 1. Multiply proportions by 100."]
    if not is_percent(column) and (given < 10).all() and (given % 1 == 0).all():
        return [
            f"{column} is taken for percentages, though none is above 9. If it holds classes, name it score."
        ]
    return []


def _with_plots(table: Table, design: list[str], options: TrialOptions) -> Table:
    """Add plot ids to a table that has none, taking each treatment in a block as a plot."""
    if options.plot or table.find(*PLOT_COLUMNS):
        return table
    usual = headers_among(table, (*TREATMENT_COLUMNS, *BLOCK_COLUMNS, "replicate", *SITE_COLUMNS))
    columns = {header_key(name): mapped(table.cells(name), str.strip) for name in [*design, *usual]}
    ids = np.array([" / ".join(parts) for parts in zip(*columns.values(), strict=True)], object)
    dates = table.names(options.date or "date")
    if (
        twice := pd.DataFrame({"plot": mapped(ids, plain_name), "date": dates}).duplicated().to_numpy()
    ).any():
        raise LeafgaugeError(
            Advice(
                f"{table.name} has no column 'plot', and row {table.rows[twice.argmax()]} could be a second "
                f"plot of {ids[twice.argmax()]} or a second score.",
                "Name the column of plot ids with --plot, or of blocks with --block, or of dates with "
                "--date.",
                [
                    *plot_id_choices(table.headers),
                    *column_choices("The blocks are in {}", "block", table.headers),
                    *date_choices(table.headers),
                ],
            )
        )
    return table.with_column("plot", ids)


def _plots_in(book_table: Table, table: Table, options: TrialOptions) -> tuple[FieldBook, np.ndarray]:
    """A separate field book, and each score's plot in it."""
    ours, theirs = plot_keys(book_table, table, options.plot)
    book = fieldbook_of(book_table, ours, options)
    if options.site:
        table.cells(options.site)
    sites = table.names(options.site) if options.site else [""] * len(table)
    known = {(plain_name(site), plot.casefold()): at for at, (site, plot) in enumerate(book.plots.to_numpy())}
    keys = zip(map(plain_name, sites), map(str.casefold, table.names(theirs)), strict=True)
    plots = np.array([known.get(key, NONE) for key in keys], int)
    if (plots == NONE).all():
        raise LeafgaugeError(
            Advice(
                f"No {theirs} of {table.name} (such as '{table.names(theirs)[0]}') is a plot of "
                f"{book_table.name} (such as '{book.label(0)}'). Write the ids alike.",
                "If they are in another column, name it with --plot.",
                plot_id_choices(book_table.headers),
            )
        )
    return book, plots


def _days(table: Table, plots: np.ndarray, options: TrialOptions) -> np.ndarray:
    """Pooled over a season, a plot that missed the last visit would look resistant."""
    if options.date_from == "none":
        return np.full(len(table), np.nan)
    known, ids = table.where(plots != NONE), plots[plots != NONE]
    varying = varying_columns(
        known, ids, lambda name: TIME_COLUMN.search(name.casefold()) or header_key(name) in _OCCASIONS
    )
    column = options.date or date_column(known, ids)
    unexplained = [name for name in varying if not column or header_key(name) in _OTHER_TRIALS]
    if unexplained := [name for name in unexplained if header_key(name) != header_key(column or "")]:
        raise LeafgaugeError(
            Advice(
                f"{table.name}: a plot has scores for several values of {unexplained[0]}.",
                f"If they are dates or days' numbers, give --date '{unexplained[0]}'. If they are other "
                "trials, give it as --site. --date-from none pools them as one assessment.",
                [
                    *date_choices(unexplained[:1]),
                    *column_choices("Each {} is a trial of its own, like a site", "site", unexplained[:1]),
                    *date_source_choices("none"),
                ],
            )
        )
    return table.days(column, options.date_order) if column else np.full(len(table), np.nan)
