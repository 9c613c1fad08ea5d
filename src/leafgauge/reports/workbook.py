"""Writing frames as an Excel workbook."""

import io
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype
from xlsxwriter import Workbook

from leafgauge.core.files import write_bytes
from leafgauge.reports.glossary import Term

SHEET_ROWS = 1_048_575  # Excel allows this many rows below a header.
_WIDEST = 100
_CHUNK = 10_000  # This many rows are held as Python objects at once.


def write_workbook(path: Path, frames: Mapping[str, pd.DataFrame]) -> None:
    write_bytes(path, workbook_of(frames))


def workbook_of(frames: Mapping[str, pd.DataFrame]) -> bytes:
    """An .xlsx file with a sheet for each frame, and further sheets for one that passes Excel's row limit.

    Text is stored as text, so nothing in it runs as a formula or loses its zeros.
    """
    content = io.BytesIO()
    with Workbook(content, {"constant_memory": True}) as workbook:
        for title, frame in _in_sheets(frames):
            _add_sheet(workbook, title, frame)
    return content.getvalue()


def columns_sheet(terms: Mapping[str, Mapping[str, Term]]) -> pd.DataFrame:
    """What the columns mean. `terms` has those of each sheet, by their names in the CSV files."""
    rows = [(sheet, column, *term) for sheet, own in terms.items() for column, term in own.items()]
    return pd.DataFrame(rows, columns=["Sheet", "Column", "Name", "Meaning"])


def _in_sheets(frames: Mapping[str, pd.DataFrame]) -> Iterator[tuple[str, pd.DataFrame]]:
    for title, frame in frames.items():
        for number, start in enumerate(range(0, max(len(frame), 1), SHEET_ROWS), 1):
            yield title if number == 1 else f"{title} {number}", frame.iloc[start : start + SHEET_ROWS]


def _add_sheet(workbook: Any, title: str, frame: pd.DataFrame) -> None:
    sheet, bold = workbook.add_worksheet(title), workbook.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    for column, (name, values) in enumerate(frame.items()):
        longest = max([len(name), *(() if is_numeric_dtype(values) else map(len, values.dropna()[:500]))])
        style: dict[str, object] = {"text_wrap": True, "valign": "top"} if longest > _WIDEST else {}
        if values.dtype.kind == "f" and values.abs().max() >= 0.01:  # A small p value must not show as 0.000.
            style["num_format"] = "0.000"
        # Even an empty format is written into each of its cells.
        cell_format = workbook.add_format(style) if style else None
        sheet.set_column(column, column, min(max(longest + 2, 9), _WIDEST), cell_format)
        sheet.write_string(0, column, name, bold)
    parts = (frame.iloc[start : start + _CHUNK] for start in range(0, len(frame), _CHUNK))
    rows = chain.from_iterable(part.to_numpy(object, na_value="").tolist() for part in parts)
    for row, cells in enumerate(rows, 1):
        for column, cell in enumerate(cells):
            if not isinstance(cell, str):
                sheet.write_number(row, column, cell)
            elif cell.startswith("<r>") and cell.endswith("</r>"):
                # XlsxWriter would take it for its own XML.
                sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:])
            elif cell:
                sheet.write_string(row, column, cell)
