"""The one reader of users' tables: CSV, Excel or a data frame, as columns of text."""

import csv
import os
import re
from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from leafgauge.core.errors import LeafgaugeError
from leafgauge.trials.tables.cells import header_key, tidy
from leafgauge.trials.tables.excel import sheets_of
from leafgauge.trials.tables.table import Table

TableSource: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"

_TOP_ROWS = 100  # the header is among these
_ROWS_AT_ONCE = 200
_SEPARATORS = ",;\t|"
_END = "\0end of the table"


def read_table(
    source: TableSource,
    known: Sequence[str],
    *,
    only: Collection[str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    remedy: str = "",
) -> Table:
    """The header is the row that names one of `known`. `only` keeps a large table's memory down.

    `remedy` ends the message about a table in which no row does.
    """
    if isinstance(source, pd.DataFrame):
        return _from_sheets("The data frame", {"": _frame_rows(source)}, known, only, remedy)
    path = Path(source)
    if not path.is_file():
        raise LeafgaugeError(f"{path} is not a file. Give a CSV or Excel table.")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _from_sheets(str(path), sheets_of(path, sheet), known, only, remedy)
    if path.suffix.lower() in (".xls", ".xlsb", ".ods", ".numbers"):
        raise LeafgaugeError(f"{path}: {path.suffix} files can't be read. Save it as .xlsx or CSV.")
    with _text_of(path, encoding) as file:
        top = list(islice(file, _TOP_ROWS))
    if "\0" in "".join(top[:1]):
        raise LeafgaugeError(
            f"{path} is not UTF-8 text. Save it as 'CSV UTF-8', or try --encoding utf-16-le."
        )
    # A line at a time, so that a quotation mark in a title can't swallow the header.
    splits = {mark: [_split(line, mark) for line in top] for mark in _SEPARATORS}
    found = {mark: at for mark, rows in splits.items() if (at := _header_at(rows, known)) is not None}
    if not found:
        raise _no_header(str(path), [row for rows in splits.values() for row in rows[:5]], known, remedy)
    mark = max(found, key=lambda mark: len(splits[mark][found[mark]]))
    with _text_of(path, encoding) as file:
        lines = chain(islice(file, found[mark], None), [_END])
        chunks = _chunks(path, csv.reader(lines, delimiter=mark, skipinitialspace=True), found[mark])
        return _table(str(path), chunks, found[mark] + 1, only, mark)


@contextmanager
def options_named(prefix: str) -> Iterator[None]:
    """For a command's second table, whose --encoding and --sheet are --PREFIX-encoding and --PREFIX-sheet."""
    try:
        yield
    except LeafgaugeError as error:
        raise LeafgaugeError(re.sub(r"(?<= --)(?=encoding|sheet)", f"{prefix}-", str(error))) from None


def _chunks(path: Path, rows: Iterator[list[str]], rows_above: int) -> Iterator[list[list[str]]]:
    """An open quotation mark takes all further rows into one cell, and with them our mark of the end."""
    while True:
        chunk: list[list[str]] = []
        try:
            chunk.extend(islice(rows, _ROWS_AT_ONCE))
        except csv.Error:  # the cell has passed the library's limit
            chunk.append(["", _END])
        rows_above += len(chunk)
        if chunk[-1] == [_END]:
            yield chunk[:-1]
            return
        if "".join(chunk[-1][-1:]).endswith(_END):
            raise LeafgaugeError(f"{path}, row {rows_above}: a cell does not end. Close its quotation mark.")
        yield chunk


@contextmanager
def _text_of(path: Path, encoding: str | None) -> Iterator[Iterable[str]]:
    try:
        file = path.open(encoding=encoding or "utf-8-sig", newline="")
    except LookupError:
        raise LeafgaugeError(f"'{encoding}' is not an encoding. Try cp1252, utf-16 or gb18030.") from None
    with file:
        try:
            yield file
        except UnicodeError:
            raise LeafgaugeError(
                f"{path} can't be decoded as {encoding or 'UTF-8'} text. Save it as 'CSV UTF-8' or .xlsx, or "
                "name its encoding, such as --encoding cp1252 (Excel on Windows) or --encoding utf-16."
            ) from None


def _split(line: str, mark: str) -> list[str]:
    return next(csv.reader([line[:100_000]], delimiter=mark, skipinitialspace=True), [])


def _frame_rows(frame: pd.DataFrame) -> list[list[str]]:
    def text(value: object) -> str:
        # A column of whole numbers with a gap holds floats: plot 7.0 is plot 7.
        return f"{value:.15g}" if isinstance(value, float) else str(value)

    frame = frame.reset_index(drop=not any(frame.index.names))
    cells = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    return [[text(value) for value in row] for row in (list(frame.columns), *cells)]


def _header_at(rows: Sequence[Sequence[str]], known: Sequence[str]) -> int | None:
    """The fullest row that names a known column: a note above it, such as 'Plot: 2 x 5 m', may do so too."""
    keys = set(map(header_key, known))
    filled = {
        at: sum(map(bool, map(tidy, row)))
        for at, row in enumerate(rows[:_TOP_ROWS])
        if not keys.isdisjoint(map(header_key, row))
    }
    return max(filled, key=filled.__getitem__, default=None)


def _no_header(name: str, rows: Sequence[Sequence[str]], known: Sequence[str], remedy: str) -> LeafgaugeError:
    cells = max(([tidy(cell)[:30] for cell in row if tidy(cell)] for row in rows), key=len, default=[])
    has = f"It has {', '.join(cells[:15])}." if cells else "It is empty."
    return LeafgaugeError(f"{name} has no column '{known[0]}'. {has} {remedy}".strip())


def _from_sheets(
    name: str,
    sheets: dict[str, list[list[str]]],
    known: Sequence[str],
    only: Collection[str] | None,
    remedy: str,
) -> Table:
    found = {title: at for title, rows in sheets.items() if (at := _header_at(rows, known)) is not None}
    if not found:
        raise _no_header(name, [row for rows in sheets.values() for row in rows[:5]], known, remedy)
    if len(found) > 1:
        raise LeafgaugeError(
            f"{name} has such a table on the sheets {', '.join(found)}. Choose with --sheet."
        )
    ((title, at),) = found.items()
    return _table(name, iter([sheets[title][at:]]), at + 1, only, None)


def _table(
    name: str,
    chunks: Iterator[list[list[str]]],
    header_row: int,
    only: Collection[str] | None,
    mark: str | None,
) -> Table:
    header, *below = next(chunks)
    width, names = len(header), [tidy(cell) for cell in header]
    wanted = only and set(map(header_key, only))
    kept = [at for at, cell in enumerate(names) if cell and (not wanted or header_key(cell) in wanted)]
    if not kept:
        raise LeafgaugeError(
            f"{name}, row {header_row}: the header can't be read. Check its quotation marks."
        )
    columns: list[list[str]] = [[] for _ in kept]
    row_numbers, end = array("q"), header_row + 1
    for rows in chain([below], chunks):
        numbers: Sequence[int] = range(end, end + len(rows))
        end += len(rows)
        # Most chunks need no look at each row, which a million leaves would feel.
        if set(map(len, rows)) != {width} or header in rows or not all(row[0].strip() for row in rows):
            filled = [
                (n, row)
                for n, row in zip(numbers, rows, strict=True)
                if row != header and "".join(row).strip()
            ]
            numbers, rows = [n for n, _ in filled], [_fitted(name, *each, width, mark) for each in filled]
        row_numbers.extend(numbers)
        for column, at in zip(columns, kept, strict=True):
            column.extend(map(itemgetter(at), rows))
    arrays = [np.fromiter(columns.pop(0), object, len(row_numbers)) for _ in kept]
    return Table(name, [names[at] for at in kept], arrays, np.array(row_numbers), semicolons=mark == ";")


def _fitted(name: str, number: int, row: list[str], width: int, mark: str | None) -> list[str]:
    if "".join(row[width:]).strip():
        raise LeafgaugeError(
            f"{name}, row {number}: {len(row)} cells under a header of {width}. "
            f"Put quotation marks around cells that hold '{mark}', or add the missing header."
        )
    return row[:width] + [""] * (width - len(row))
