"""Writing frames as an Excel workbook.

openpyxl writes the workbook with its headers, and the rows are added to its XML a column at a time: cell by
cell, a large trial's million would take longer than all the rest.
"""

import io
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import openpyxl
import pandas as pd
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter
from pandas.api.types import is_numeric_dtype

from leafgauge.core.files import replacing
from leafgauge.trials.tables.cells import mapped

_SHEET_ROWS, _CELL_CHARS = 1_048_575, 32_767  # Excel's limits, below a header
_ROWS_AT_ONCE, _WIDEST = 10_000, 100
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def write_workbook(path: Path, frames: Mapping[str, pd.DataFrame]) -> None:
    """Text is stored as text, so nothing in it runs as a formula or loses its zeros."""
    workbook = openpyxl.Workbook()
    scratch = workbook.active
    scratch["A1"].number_format, scratch["A2"].alignment = "0.000", Alignment(wrap_text=True, vertical="top")
    decimals, wrapped = (f' s="{scratch[at].style_id}"' for at in ("A1", "A2"))
    workbook.remove(scratch)
    sheets = []
    for title, frame in _in_sheets(frames):
        sheet, styles = workbook.create_sheet(title), []
        sheet.freeze_panes = "A2"
        for column, (name, values) in enumerate(frame.items(), 1):
            header = sheet.cell(1, column, _storable(name))
            header.data_type, header.font = "s", Font(name="Calibri", size=11, bold=True)
            longest = max([len(name), *(() if is_numeric_dtype(values) else map(len, values.dropna()[:500]))])
            sheet.column_dimensions[header.column_letter].width = min(max(longest + 2, 9), _WIDEST)
            rounded = values.dtype.kind == "f" and values.abs().max() >= 0.01  # a p value is not 0.000
            styles.append(decimals if rounded else wrapped if longest > _WIDEST else "")
        sheets.append((sheet, frame, styles))
    workbook.save(headers := io.BytesIO())
    by_file = {sheet.path.lstrip("/"): (frame, styles) for sheet, frame, styles in sheets}
    with (
        replacing(path) as partial,
        ZipFile(headers) as source,
        ZipFile(partial, "w", ZIP_DEFLATED, compresslevel=1) as target,
    ):
        for name in source.namelist():
            with target.open(name, "w") as file:
                content = source.read(name)
                file.writelines(_with_rows(content, *by_file[name]) if name in by_file else [content])


def _in_sheets(frames: Mapping[str, pd.DataFrame]) -> Iterator[tuple[str, pd.DataFrame]]:
    for title, frame in frames.items():
        for number, start in enumerate(range(0, max(len(frame), 1), _SHEET_ROWS), 1):
            yield title if number == 1 else f"{title} {number}", frame.iloc[start : start + _SHEET_ROWS]


def _storable(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)[:_CELL_CHARS]


def _with_rows(sheet: bytes, frame: pd.DataFrame, styles: list[str]) -> Iterator[bytes]:
    start, end_of_rows, end = sheet.partition(b"</sheetData>")
    yield re.sub(rb'(<dimension ref="A1:[A-Z]+)1"', rb'\g<1>%d"' % (len(frame) + 1), start)
    for first in range(0, len(frame), _ROWS_AT_ONCE):
        part = frame.iloc[first : first + _ROWS_AT_ONCE]
        rows = [str(row) for row in range(first + 2, first + 2 + len(part))]
        columns = [[f'<row r="{row}">' for row in rows]]
        for column, ((_, values), style) in enumerate(zip(part.items(), styles, strict=True), 1):
            letter, cells = get_column_letter(column), zip(rows, _contents(values), strict=True)
            columns.append(
                [content and f'<c r="{letter}{row}"{style}{content}</c>' for row, content in cells]
            )
        yield "".join("".join(cells) + "</row>" for cells in zip(*columns, strict=True)).encode()
    yield end_of_rows + end


def _contents(values: pd.Series) -> list[str]:
    """Each cell's XML from the end of its attributes; empty for a missing value."""
    if is_numeric_dtype(values):
        numbers = values.to_numpy(float, na_value=np.nan).tolist()
        return [f"><v>{number:.12g}</v>" if number == number else "" for number in numbers]

    def inline(text: str) -> str:
        return text and f' t="inlineStr"><is><t xml:space="preserve">{escape(_storable(text))}</t></is>'

    return mapped(values.fillna(""), inline).tolist()
