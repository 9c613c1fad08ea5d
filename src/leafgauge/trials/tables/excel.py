"""Reading a workbook's cells as the text that they show."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from leafgauge.core.errors import LeafgaugeError

MAX_CELLS = 5_000_000
# Only a cell's format tells 12.5 % from 0.125, and 007 from 7. Of our readers, only openpyxl gives it.
WITH_FORMATS, WITHOUT_FORMATS = {".xlsx", ".xlsm"}, {".xls", ".xlsb", ".ods"}


def sheets_of(path: Path, only: str | None) -> dict[str, list[list[str]]]:
    """The rows of each visible sheet, or of the one named."""
    return (_formatted_sheets if path.suffix.lower() in WITH_FORMATS else _plain_sheets)(path, only)


def _chosen(path: Path, visible: dict[str, bool], only: str | None) -> list[str]:
    titles = [title for title in visible if (title.casefold() == only.casefold() if only else visible[title])]
    if not titles:
        raise LeafgaugeError(f"{path} has no sheet '{only}'. Its sheets are {', '.join(visible)}.")
    return titles


def _check_size(path: Path, cells: int) -> None:
    if cells > MAX_CELLS:
        raise LeafgaugeError(f"{path} spans more than {MAX_CELLS:,} cells. Save the table as CSV.")


def _plain_sheets(path: Path, only: str | None) -> dict[str, list[list[str]]]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    with _reading(path), CalamineWorkbook.from_path(path) as workbook:
        visible = {each.name: each.visible == SheetVisibleEnum.Visible for each in workbook.sheets_metadata}
        merges = path.suffix.lower() != ".ods"  # Calamine can't read merged cells from .ods files.
        titles = _chosen(path, visible, only)
        sheets = [workbook.get_sheet_by_name(title, load_merged_cells=merges) for title in titles]
        _check_size(path, sum(sheet.total_height * sheet.total_width for sheet in sheets))
        return {
            sheet.name: _filled_down(
                [[_shown(value) for value in row] for row in sheet.to_python(skip_empty_area=False)],
                [
                    (top, bottom + 1, left)
                    for (top, left), (bottom, _) in (sheet.merged_cell_ranges if merges else ())
                ],
            )
            for sheet in sheets
        }


def _formatted_sheets(path: Path, only: str | None) -> dict[str, list[list[str]]]:
    workbook = _load(path, saved_values=False)
    visible = {sheet.title: sheet.sheet_state == "visible" for sheet in workbook.worksheets}
    sheets = [workbook[title] for title in _chosen(path, visible, only)]
    _check_size(path, sum(sheet.max_row * sheet.max_column for sheet in sheets))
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
        with warnings.catch_warnings(action="ignore"):  # The library warns of features that it skips.
            yield
    except LeafgaugeError:
        raise
    except Exception:  # A damaged file may fail as a zip, as XML, or on looking up a cell's style.
        raise LeafgaugeError(
            f"{path} can't be read as an Excel workbook. Save it again as .xlsx or CSV, without a password."
        ) from None


def _rows(sheet: Any, saved: Any) -> list[list[str]]:
    def text(cell: Any) -> str:
        if cell.data_type != "f":
            return _shown(cell.value, cell.number_format)
        result = saved[cell.coordinate]
        never_computed = result.value is None and result.data_type == "n"
        return str(cell.value) if never_computed else _shown(result.value, result.number_format)

    merged = [(cells.min_row - 1, cells.max_row, cells.min_col - 1) for cells in sheet.merged_cells.ranges]
    return _filled_down([[text(cell) for cell in row] for row in sheet.rows], merged)


def _filled_down(rows: list[list[str]], merged: list[tuple[int, int, int]]) -> list[list[str]]:
    """One variety may be written once across its plots. `merged` has each start, stop and column."""
    for start, stop, column in merged:
        for row in rows[start + 1 : stop]:
            row[column] = rows[start][column]
    return rows


def _shown(value: object, number_format: str = "") -> str:
    if isinstance(value, datetime):
        return value.date().isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool):
        if "%" in re.sub(r'"[^"]*"|\\.', "", number_format):
            return f"{100 * value:.15g}%"
        padded = re.fullmatch("0+", number_format) and isinstance(value, int)  # Such a format shows 7 as 007.
        return str(value).zfill(len(number_format)) if padded else f"{value:.15g}"
    return "" if value is None else str(value)
