"""Reading an Excel workbook's cells as the text that they show."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from leafgauge.core.errors import LeafgaugeError

MAX_CELLS = 5_000_000


def sheets_of(path: Path, only: str | None) -> dict[str, list[list[str]]]:
    """The rows of each visible sheet, or of the one named."""
    workbook = _load(path, saved_values=False)
    sheets = [
        sheet
        for sheet in workbook.worksheets
        if (sheet.title.casefold() == only.casefold() if only else sheet.sheet_state == "visible")
    ]
    if not sheets:
        raise LeafgaugeError(
            f"{path} has no sheet '{only}'. Its sheets are {', '.join(workbook.sheetnames)}."
        )
    if sum(sheet.max_row * sheet.max_column for sheet in sheets) > MAX_CELLS:
        raise LeafgaugeError(f"{path} spans more than {MAX_CELLS:,} cells. Save the table as CSV.")
    formulas = any(cell.data_type == "f" for sheet in sheets for row in sheet.rows for cell in row)
    saved = _load(path, saved_values=True) if formulas else workbook
    with _reading(path):
        return {sheet.title: _rows(sheet, saved[sheet.title]) for sheet in sheets}


def _load(path: Path, *, saved_values: bool) -> Any:
    import openpyxl

    with path.open("rb") as file, _reading(path):
        return openpyxl.load_workbook(file, data_only=saved_values, keep_links=False)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of features that the library skips
            yield
    except Exception:  # a damaged file fails in zip, XML, or on looking up a cell's style
        raise LeafgaugeError(
            f"{path} can't be read as an Excel workbook. Save it again as .xlsx or CSV, without a password."
        ) from None


def _rows(sheet: Any, saved: Any) -> list[list[str]]:
    def text(cell: Any) -> str:
        if cell.data_type != "f":
            return _shown(cell)
        result = saved[cell.coordinate]
        never_computed = result.value is None and result.data_type == "n"
        return str(cell.value) if never_computed else _shown(result)

    rows = [[text(cell) for cell in row] for row in sheet.rows]
    for merged in sheet.merged_cells.ranges:  # one variety, written once across its plots
        for row in rows[merged.min_row : merged.max_row]:
            row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
    return rows


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return value.date().isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool):
        if "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format):
            return f"{100 * value:.15g}%"
        padded = re.fullmatch("0+", cell.number_format) and isinstance(value, int)  # 7, shown as 007
        return str(value).zfill(len(cell.number_format)) if padded else f"{value:.15g}"
    return "" if value is None else str(value)
