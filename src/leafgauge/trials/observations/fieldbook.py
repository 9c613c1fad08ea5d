"""The field book: which plots there are, and what each one is."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from leafgauge.core.errors import LeafgaugeError
from leafgauge.photos.names import made_distinct
from leafgauge.trials.advice import Advice, Choice, column_choices, plot_id_choices
from leafgauge.trials.column_names import (
    BLOCK_COLUMNS,
    PLOT_COLUMNS,
    SITE_COLUMNS,
    TREATMENT_COLUMNS,
    headers_among,
)
from leafgauge.trials.options import TrialOptions, listed
from leafgauge.trials.spellings import check_typos, merged_spellings, one_spelling, plain_name, without_strays
from leafgauge.trials.tables.cells import header_key, mapped, name_in
from leafgauge.trials.tables.reader import Remedy, TableSource, read_table
from leafgauge.trials.tables.records import as_records
from leafgauge.trials.tables.table import Table


@dataclass(frozen=True)
class FieldBook:
    table: Table  # It has only the rows that have a plot.
    plot_column: str  # This is spelled as in the table.
    plot_of_row: np.ndarray
    plots: pd.DataFrame  # Site and plot are text. Without --site, the site is empty.
    groups: pd.DataFrame  # Each plot has its --by columns, which are empty where missing.
    blocks: pd.DataFrame
    places: pd.DataFrame | None  # Each plot has its row and column in the field.
    own: pd.DataFrame  # These columns have one value for each plot.
    varying: pd.DataFrame  # The other columns have one for each row.
    rows_without_plot: list[int]
    notes: list[str]

    @cached_property
    def _ids(self) -> list[list[str]]:
        return self.plots.to_numpy().tolist()

    def label(self, plot: int) -> str:
        site, name = self._ids[plot]
        return f"{name} at {site}" if site else name


def read_plots(
    source: TableSource, options: TrialOptions, *other_columns: str, needs_ids: bool = True
) -> Table:
    """A table of plots, without the means and totals of a working sheet."""
    known = listed(options.plot) or [*PLOT_COLUMNS, *other_columns]
    remedy = Remedy(
        "Name the column of plot ids with --plot.", plot_id_choices if needs_ids else _scores_choices
    )
    table = read_table(source, known, encoding=options.encoding, sheet=options.sheet, remedy=remedy)
    for name in [*listed(options.by), *listed(options.block), *listed(options.site)]:
        table = table.grouped_by(name)
    return as_records(table, known)


def _scores_choices(headers: list[str]) -> list[Choice]:
    return [*plot_id_choices(headers), *column_choices("There are no ids; compare {}", "by", headers)]


def fieldbook_of(table: Table, plot_column: str, options: TrialOptions) -> FieldBook:
    by, block = listed(options.by), listed(options.block)
    asked = [*by, *block, *listed(options.row), *listed(options.column)]
    for name in [plot_column, *listed(options.site), *asked]:
        table.cells(name)  # If the column is missing, the error lists those that there are.
    has_plot = table.names(plot_column) != ""
    rows_without_plot, table = np.unique(table.rows[~has_plot]).tolist(), table.where(has_plot)
    if not len(table):
        raise LeafgaugeError(f"{table.name} has no plots below its header.")
    ids = pd.DataFrame({"site": _sites(table, options.site), "plot": one_spelling(table.names(plot_column))})
    plot_of_row = ids.groupby(["site", "plot"], sort=False).ngroup().to_numpy()
    plots = ids.drop_duplicates().reset_index(drop=True)
    own, varying = _own_columns(table, plot_of_row, ids["plot"], plot_column, asked, options)

    def named(*names: str) -> list[str]:
        spelled = {header_key(name): name for name in reversed(own.columns)}
        return list(dict.fromkeys(spelled[key] for key in map(header_key, names) if key in spelled))

    notes = []
    for name in named(*block, *by):
        where, names = f"{table.name}, column {name}", own[name].to_numpy()
        fold = _fold(options) if name in named(*by) else plain_name
        notes += merged_spellings(where, names, fold) if name in named(*by) else []
        own[name] = names = one_spelling(names, fold)
        if name in named(*by) and not options.exact_names:
            check_typos(where, names)
    at = named(options.row or "row")[:1] + named(*listed(options.column) or ("column", "col", "range"))[:1]
    places = own[at].set_axis(["row", "column"], axis=1) if at[1:] else None
    groups, blocks = own[named(*by)], own[named(*block)]
    return FieldBook(
        table,
        table.header(plot_column),
        plot_of_row,
        plots,
        groups,
        blocks,
        places,
        own,
        varying,
        rows_without_plot,
        notes,
    )


def _fold(options: TrialOptions) -> Callable[[str], str]:
    """Equal for two spellings of one treatment."""
    if options.exact_names:
        return str
    return without_strays if options.match_case else plain_name


def _sites(table: Table, column: str | None) -> np.ndarray:
    if not column:
        return np.full(len(table), "", object)
    sites = table.names(column)
    if (missing := sites == "").any():
        raise LeafgaugeError(f"{table.name}, row {table.rows[missing.argmax()]}: no {column}. Fill it in.")
    return one_spelling(sites, plain_name)


def _own_columns(
    table: Table,
    plot_of_row: np.ndarray,
    ids: pd.Series,
    plot_column: str,
    asked: list[str],
    options: TrialOptions,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The columns with one value for each plot, and the rest. Those asked for are spelled as asked."""
    spelled = {header_key(name): name for name in asked}
    per_row = ("photo", options.date or "date", "code")
    # Ids from another column than `plot` also stay under its name, which shows where they are from.
    ours = ["plot"] if header_key(plot_column) == "plot" else []
    elsewhere = set(map(header_key, [*ours, *listed(options.site), *per_row])) - spelled.keys()
    single = {*spelled, *TREATMENT_COLUMNS, *BLOCK_COLUMNS, *(() if options.site else SITE_COLUMNS)}
    compared_by = set(map(header_key, listed(options.by)))
    own, varying = {}, {}
    for header, name, column in zip(table.headers, made_distinct(table.headers), table.columns, strict=True):
        if (key := header_key(header)) in elsewhere:
            continue
        cells = mapped(column, name_in)
        filled = np.flatnonzero(cells != "")
        first = np.full(plot_of_row.max() + 1, len(cells))
        np.minimum.at(first, plot_of_row[filled], filled)
        compared = mapped(
            cells, _fold(options) if key in compared_by else plain_name if key in single else str.casefold
        )
        differing = filled[compared[filled] != compared[first[plot_of_row[filled]]]]
        if not len(differing):
            own[spelled.get(key, name)] = np.append(cells, "")[first]
        elif key in single:
            one, other = first[plot_of_row[differing[0]]], differing[0]
            problem = (
                f"{table.name}: plot {ids[other]} has two values of {header}, '{cells[one]}' in row "
                f"{table.rows[one]} and '{cells[other]}' in row {table.rows[other]}. Correct one, or "
                "rename the column if it does not describe plots."
            )
            if options.site:
                raise LeafgaugeError(problem)
            sites = headers_among(table, SITE_COLUMNS) or table.without(plot_column).headers
            choices = column_choices("Plot ids repeat between sites, which are in {}", "site", sites)
            hint = "If plot ids repeat between sites, name that column with --site."
            raise LeafgaugeError(Advice(problem, hint, choices))
        else:
            varying[name] = cells
    plots = range(plot_of_row.max() + 1)
    return pd.DataFrame(own, plots, dtype=object), pd.DataFrame(varying, range(len(table)), dtype=object)
