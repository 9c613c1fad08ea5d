"""The field book: which plots there are, and what each one is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from leafgauge.core.errors import LeafgaugeError
from leafgauge.photos.names import made_distinct
from leafgauge.trials.options import TrialOptions, listed
from leafgauge.trials.spellings import merged_spellings, one_spelling
from leafgauge.trials.tables.cells import header_key, mapped, name_in
from leafgauge.trials.tables.reader import TableSource, read_table
from leafgauge.trials.tables.table import Table

# Ends the name of a photo from the Field Book app: 13RPN00001_leaf_2026-05-04 09_30_15.123+02_00.jpg
APP_TIMESTAMP = re.compile(r"_\d{4}-\d\d-\d\d[ _]\d\d_\d\d_\d\d\.\d{3}")

_PLOT_COLUMNS = ("plot", "plot_id", "plot_name", "plot_no", "plot_number")
# A plot has one of each of these, whether or not the analysis uses it.
_DESIGN = {"treatment", "trt", "variety", "cultivar", "genotype", "entry", "accession", "block", "rep"}
_SITES = {"site", "location", "environment", "trial", "field", "farm"}


@dataclass(frozen=True)
class FieldBook:
    table: Table  # the rows that have a plot
    plot_of_row: np.ndarray
    plots: pd.DataFrame  # site and plot, as text; without --site, the site is ""
    groups: pd.DataFrame  # each plot's --by columns, "" where missing
    blocks: pd.DataFrame
    places: pd.DataFrame | None  # its row and column in the field
    own: pd.DataFrame  # every column that has one value for each plot
    varying: pd.DataFrame  # the other columns, for each row
    rows_without_plot: list[int]
    notes: list[str]

    @cached_property
    def _ids(self) -> list[list[str]]:
        return self.plots.to_numpy().tolist()

    def label(self, plot: int) -> str:
        site, name = self._ids[plot]
        return f"{name} at {site}" if site else name


def read_fieldbook(source: TableSource, options: TrialOptions, photos: Sequence[str]) -> FieldBook:
    known = listed(options.plot) or _PLOT_COLUMNS
    remedy = "Name the column of plot ids with --plot."
    table = read_table(source, known, encoding=options.encoding, sheet=options.sheet, remedy=remedy)
    table = _without_observations(table)
    plot_column = options.plot or _plot_column(table, photos)
    by, block = listed(options.by), listed(options.block)
    asked = [*by, *block, *listed(options.row), *listed(options.column)]
    for name in [plot_column, *listed(options.site), *asked]:
        table.cells(name)  # says which columns there are, if this one is not
    has_plot = table.names(plot_column) != ""
    rows_without_plot, table = table.rows[~has_plot].tolist(), table.where(has_plot)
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
    for name in named(*([] if options.match_case else by)):
        notes += merged_spellings(f"{table.name}, column {name}", own[name].to_numpy())
    for name in named(*block, *([] if options.match_case else by)):
        own[name] = one_spelling(own[name].to_numpy())
    at = named(options.row or "row")[:1] + named(*listed(options.column) or ("column", "col", "range"))[:1]
    places = own[at].set_axis(["row", "column"], axis=1) if at[1:] else None
    groups, blocks = own[named(*by)], own[named(*block)]
    return FieldBook(
        table, plot_of_row, plots, groups, blocks, places, own, varying, rows_without_plot, notes
    )


def _without_observations(table: Table) -> Table:
    """The app's database export has a row for each observation, whose columns start at `trait`."""
    keys = [header_key(header) for header in table.headers]
    if not {"trait", "value", "timestamp"}.issubset(keys):
        return table
    end = keys.index("trait") or len(keys)
    return replace(table, headers=table.headers[:end], columns=table.columns[:end])


def _plot_column(table: Table, photos: Sequence[str]) -> str:
    """The app names its photos after `plot_id`, and its files often have a `plot` number too."""
    if table.find("plot") and table.find("plot_id"):
        starts = tuple(f"{name}_".casefold() for name in set(table.names("plot_id")))
        from_app = (photo.rpartition("/")[2].casefold() for photo in photos if APP_TIMESTAMP.search(photo))
        if any(name.startswith(starts) for name in islice(from_app, 200)):
            return "plot_id"
    return table.find(*_PLOT_COLUMNS) or "plot"


def _sites(table: Table, column: str | None) -> np.ndarray:
    if not column:
        return np.full(len(table), "", object)
    sites = table.names(column)
    if (missing := sites == "").any():
        raise LeafgaugeError(f"{table.name}, row {table.rows[missing.argmax()]}: no {column}. Fill it in.")
    return one_spelling(sites)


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
    elsewhere = set(map(header_key, [plot_column, *listed(options.site), *per_row])) - spelled.keys()
    single = spelled.keys() | _DESIGN | (set() if options.site else _SITES)
    exact = set(map(header_key, listed(options.by))) if options.match_case else set()
    own, varying = {}, {}
    for header, name, column in zip(table.headers, made_distinct(table.headers), table.columns, strict=True):
        if (key := header_key(header)) in elsewhere:
            continue
        cells = mapped(column, name_in)
        filled = np.flatnonzero(cells != "")
        first = np.full(plot_of_row.max() + 1, len(cells))
        np.minimum.at(first, plot_of_row[filled], filled)
        compared = cells if key in exact else mapped(cells, str.casefold)
        differing = filled[compared[filled] != compared[first[plot_of_row[filled]]]]
        if not len(differing):
            own[spelled.get(key, name)] = np.append(cells, "")[first]
        elif key in single:
            one, other = first[plot_of_row[differing[0]]], differing[0]
            sites = "" if options.site else " If plot ids repeat between sites, name that column with --site."
            raise LeafgaugeError(
                f"{table.name}: plot {ids[other]} has two values of {header}, '{cells[one]}' in row "
                f"{table.rows[one]} and '{cells[other]}' in row {table.rows[other]}. Correct one, or "
                f"rename the column if it does not describe plots.{sites}"
            )
        else:
            varying[name] = cells
    plots = range(plot_of_row.max() + 1)
    return pd.DataFrame(own, plots, dtype=object), pd.DataFrame(varying, range(len(table)), dtype=object)
