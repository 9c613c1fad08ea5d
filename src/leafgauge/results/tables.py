"""Rows to and from CSV files and data frames."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import MISSING, fields
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from pydantic import TypeAdapter

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.spreadsheets import escape_cell, unescape_cell
from leafgauge.measuring.rows import LeafRow, LesionRow, PhotoRow

if TYPE_CHECKING:
    import pandas as pd

ROW_TYPES: dict[str, type] = {"photos": PhotoRow, "leaves": LeafRow, "lesions": LesionRow}

_PLANT_COLUMNS = ("plant_pct", "plant_cover_pct")
_CHLOROSIS_COLUMN = "chlorosis_pct"
_COUNT_FIELDS = ("class_count", "class_per_cm2")
_FLAG_SEPARATOR = ";"


class EditedTableError(LeafgaugeError):
    """A table is missing, or can't be read back."""


class Table:
    """One table's columns under one model: its row type's fields, with a column for each disease in some."""

    def __init__(self, name: str, classes: Classes) -> None:
        self._row_type = ROW_TYPES[name]
        types = {field.name: field.type for field in fields(self._row_type)}
        self._classes_at = list(types).index("class_pct") if "class_pct" in types else len(types)
        diseases = classes.diseases if types.pop("class_pct", None) else ()
        left_out = {*(_PLANT_COLUMNS if classes.has_leaf else ()), *_COUNT_FIELDS}
        if classes.chlorosis:  # That class's column takes its place.
            left_out.add(_CHLOROSIS_COLUMN)
        self._types = {column: kind for column, kind in types.items() if column not in left_out}
        self._field_values = attrgetter(*self._types)
        self._flags_at = list(self._types).index("flags") if "flags" in types else None
        # This maps each class's column to the row's field, and to its key in that field.
        self._class_columns = {_class_column(name, classes): ("class_pct", name) for name in diseases}
        if classes.are_counted:
            for field in _COUNT_FIELDS if classes.has_leaf else ("class_count",):
                ending = field.removeprefix("class")
                self._class_columns |= {name + ending: (field, name) for name in diseases}
        self.columns = list(self._types)
        self.columns[self._classes_at : self._classes_at] = self._class_columns
        # A table must have these columns to be read back. Those of 0.3.0 have them too.
        self._lasting_columns = set(self.columns[: self._classes_at] if diseases else self._required)
        # Areas in mm2 can be tiny, and must not round to nothing.
        self._float_formats = [".6f" if column.endswith("_mm2") else ".3f" for column in self.columns]

    def _values(self, row: Any) -> list[Any]:
        values = list(self._field_values(row))
        if self._flags_at is not None:
            values[self._flags_at] = _FLAG_SEPARATOR.join(row.flags) or None
        values[self._classes_at : self._classes_at] = [
            getattr(row, field).get(name) for field, name in self._class_columns.values()
        ]
        return values

    def lines(self, rows: Iterable[Any]) -> str:
        return csv_lines(map(self._cells, rows))

    def _cells(self, row: Any) -> list[Any]:
        return [
            format(value, spec)
            if isinstance(value, float)
            else escape_cell(value)
            if isinstance(value, str)
            else value
            for value, spec in zip(self._values(row), self._float_formats, strict=True)
        ]

    def parse(self, lines: str, columns: Sequence[str]) -> Iterator[Any]:
        columns = self._renamed(columns)
        return (self._row(columns, cells) for cells in csv.reader(io.StringIO(lines, newline="")))

    def read(self, path: Path) -> Iterator[Any]:
        if not path.exists():
            raise EditedTableError(f"{path} is missing. Restore it, or measure again with --overwrite.")
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.reader(file)
            try:
                columns = self._renamed([unescape_cell(column) for column in next(reader, [])])
                if not self._lasting_columns <= set(columns):
                    raise ValueError
                yield from (self._row(columns, cells) for cells in filter(any, reader))
            except (ValueError, IndexError, csv.Error):
                raise EditedTableError(
                    f"Line {max(1, reader.line_num)} of {path} is not as leafgauge wrote it. If a "
                    "spreadsheet saved the file, restore it or measure again with --overwrite."
                ) from None

    def _renamed(self, columns: Sequence[str]) -> list[str]:
        """A class such as "eaten" had its plain name in 0.3.0, which had no column of that name."""
        today = {
            f"{name}_pct": column
            for column, (_, name) in self._class_columns.items()
            if column not in columns and column.endswith("_pct")
        }
        return [today.get(column, column) for column in columns]

    def _row(self, columns: Sequence[str], cells: Sequence[str]) -> Any:
        text = {column: unescape_cell(cell) for column, cell in zip(columns, cells, strict=True) if cell}
        values: dict[str, Any] = self._required | text
        values["flags"] = text["flags"].split(_FLAG_SEPARATOR) if "flags" in text else ()
        values |= {field: {} for field in ("class_pct", *_COUNT_FIELDS)}
        for column, (field, name) in self._class_columns.items():
            if column in text:
                values[field][name] = text[column]
        return self._adapter.validate_python(values)

    @cached_property
    def _required(self) -> dict[str, None]:
        return {field.name: None for field in fields(self._row_type) if field.default is MISSING}

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self._row_type)

    def frame(self, rows: Iterable[Any]) -> "pd.DataFrame":
        import pandas as pd

        frame = pd.DataFrame([self._values(row) for row in rows], columns=self.columns)
        return frame.astype(
            {column: "Int64" if column.endswith("_count") else "float64" for column in self._class_columns}
            | {
                column: dtype
                for column, kind in self._types.items()
                if (dtype := _dtype(get_args(kind) or [kind]))
            }
        )


def _class_column(disease: str, classes: Classes) -> str:
    """A class named "cover" must not pass for the column of that name."""
    if disease == classes.chlorosis:
        return _CHLOROSIS_COLUMN
    is_taken = f"{disease}_pct".casefold() in {field.name for field in fields(PhotoRow)}
    return f"class_{disease}_pct" if is_taken else f"{disease}_pct"


def _dtype(kinds: Sequence[Any]) -> str | None:
    """Counts stay whole numbers, also in a column with gaps."""
    return "float64" if float in kinds else "Int64" if int in kinds else None


def header_of(columns: Iterable[str]) -> str:
    return csv_lines([map(escape_cell, columns)])


def csv_lines(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO(newline="")
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
