"""The one reader of users' tables: CSV, Excel or a data frame, as columns of text."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.spreadsheets import DELIMITERS, sniff_delimiter, split_line
from leafgauge.trials.advice import Advice, Choice, advice_in, column_choices
from leafgauge.trials.tables.cells import header_key, tidy
from leafgauge.trials.tables.delimited import columns_below, top_lines
from leafgauge.trials.tables.excel import WITH_FORMATS, WITHOUT_FORMATS, sheets_of
from leafgauge.trials.tables.table import Table, unnumbered

TableSource: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"

_TOP_ROWS = 100  # The header is among this many rows.


class Remedy(NamedTuple):
    hint: str
    # The choices are made from what seem to be the table's headers.
    choices: Callable[[list[str]], list[Choice]]


def read_table(
    source: TableSource,
    known: Sequence[str],
    *,
    only: Collection[str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    remedy: Remedy | None = None,
) -> Table:
    """The header is the row that names one of `known`. `only` keeps a large table's memory down.

    `remedy` is the way on from a table in which no row does.
    """
    if isinstance(source, pd.DataFrame):
        return _from_sheets("The data frame", {"": _frame_rows(source)}, known, only, remedy)
    path = Path(source)
    if not path.is_file():
        raise LeafgaugeError(f"{path} is not a file. Give a CSV or Excel table.")
    if path.suffix.lower() in WITH_FORMATS | WITHOUT_FORMATS:
        table = _from_sheets(str(path), sheets_of(path, sheet), known, only, remedy)
        return replace(table, formats_lost=path.suffix.lower() in WITHOUT_FORMATS)
    if path.suffix.lower() == ".numbers":
        raise LeafgaugeError(f"{path}: {path.suffix} files can't be read. Save it as .xlsx or CSV.")
    lines = top_lines(path, encoding, _TOP_ROWS)
    mark = sniff_delimiter(lines, lambda cells: _header_at([cells], known) is not None)
    # A line at a time, so that a quotation mark in a title can't swallow the header.
    rows = [split_line(line, each) for each in mark or DELIMITERS for line in lines[: None if mark else 5]]
    if not mark or (at := _header_at(rows, known)) is None:
        raise _no_header(str(path), rows, known, remedy)
    header, header_row = rows[at], at + 1
    kept = _kept(header, known, only)
    columns = columns_below(path, encoding, mark, header_row, len(header), kept)
    return _table(str(path), [header[at] for at in kept], columns, header_row, semicolons=mark == ";")


@contextmanager
def options_named(prefix: str) -> Iterator[None]:
    """Make errors name a second table's options, --PREFIX-encoding and --PREFIX-sheet."""
    try:
        yield
    except LeafgaugeError as error:
        advice = advice_in(error)
        hint = re.sub(r"(?<= --)(?=encoding|sheet)", f"{prefix}-", advice.hint)
        renamed = {name: f"{prefix}_{name}" for name in ("encoding", "sheet")}
        raise LeafgaugeError(Advice(advice.problem, hint, advice.renaming(renamed))) from None


def _frame_rows(frame: pd.DataFrame) -> list[list[str]]:
    def text(value: object) -> str:
        # A column of whole numbers with a gap holds floats: plot 7.0 is plot 7.
        return f"{value:.15g}" if isinstance(value, float) else str(value)

    frame = frame.reset_index(drop=not any(frame.index.names))
    cells = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    return [[text(value) for value in row] for row in (list(frame.columns), *cells)]


def _header_at(rows: Sequence[Sequence[str]], known: Sequence[str]) -> int | None:
    """The fullest row that names a known column: a note above it, such as 'Plot: 2 x 5 m', may do so too."""
    keys = {header_key(unnumbered(name)) for name in known} | set(map(header_key, known))
    filled = {
        at: sum(map(bool, map(tidy, row)))
        for at, row in enumerate(rows[:_TOP_ROWS])
        if not keys.isdisjoint(map(header_key, row))
    }
    return max(filled, key=filled.__getitem__, default=None)


def _no_header(
    name: str, rows: Sequence[Sequence[str]], known: Sequence[str], remedy: Remedy | None
) -> LeafgaugeError:
    cells = max(([tidy(cell) for cell in row if tidy(cell)] for row in rows), key=len, default=[])
    has = f"It has {', '.join(cell[:30] for cell in cells[:15])}." if cells else "It is empty."
    problem = f"{name} has no column '{known[0]}'. {has}"
    return LeafgaugeError(Advice(problem, remedy.hint, remedy.choices(cells)) if remedy else problem)


def _from_sheets(
    name: str,
    sheets: dict[str, list[list[str]]],
    known: Sequence[str],
    only: Collection[str] | None,
    remedy: Remedy | None,
) -> Table:
    found = {title: at for title, rows in sheets.items() if (at := _header_at(rows, known)) is not None}
    if not found:
        raise _no_header(name, [row for rows in sheets.values() for row in rows[:5]], known, remedy)
    if len(found) > 1:
        raise LeafgaugeError(
            Advice(
                f"{name} has such a table on the sheets {', '.join(found)}.",
                "Choose with --sheet.",
                column_choices("Use the sheet {}", "sheet", found),
            )
        )
    ((title, at),) = found.items()
    header, *rows = sheets[title][at:]
    kept = _kept(header, known, only)
    columns = [np.array([row[column] for row in rows], object) for column in kept]
    return _table(name, [header[column] for column in kept], columns, at + 1, semicolons=False)


def _kept(header: Sequence[str], known: Sequence[str], only: Collection[str] | None) -> list[int]:
    wanted = set(map(header_key, header if only is None else [*known, *only]))
    return [at for at, cell in enumerate(header) if tidy(cell) and header_key(cell) in wanted]


def _table(
    name: str, header: list[str], columns: list[np.ndarray], header_row: int, *, semicolons: bool
) -> Table:
    """Build a table without empty rows, and without the repeated headers of files that were joined."""
    first = columns[0].tolist()
    doubtful = [at for at, cell in enumerate(first) if cell == header[0] or not cell.strip()]
    chosen = np.ones(len(first), bool)
    for at in doubtful:
        row = [column[at] for column in columns]
        chosen[at] = row != header and bool("".join(row).strip())
    table = Table(
        name, [tidy(cell) for cell in header], columns, np.arange(len(first)) + header_row + 1, semicolons
    )
    return table.where(chosen) if doubtful else table
