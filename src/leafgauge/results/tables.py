"""Rows to and from CSV files and data frames."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from pydantic import TypeAdapter

from leafgauge.core.classes import Classes
from leafgauge.core.files import replacing
from leafgauge.core.spreadsheets import escape_cell, unescape_cell
from leafgauge.measuring.rows import LeafRow, LesionRow, PhotoRow

if TYPE_CHECKING:
    import pandas as pd

ROW_TYPES: dict[str, type] = {"photos": PhotoRow, "leaves": LeafRow, "lesions": LesionRow}

_PLANT_COLUMNS = ("plant_pct", "plant_cover_pct")
_FLAG_SEPARATOR = ";"


class Table:
    """One table's columns under one model: its row type's fields, then a percentage for each disease."""

    def __init__(self, name: str, classes: Classes) -> None:
        self._row_type = ROW_TYPES[name]
        types = {field.name: field.type for field in fields(self._row_type)}
        diseases = classes.diseases if types.pop("class_pct", None) else ()
        self._types = {n: kind for n, kind in types.items() if not (classes.has_leaf and n in _PLANT_COLUMNS)}
        self._field_values = attrgetter(*self._types)
        self._flags_at = list(self._types).index("flags") if "flags" in types else None
        # A class named "cover" must not pass for the column of that name.
        fixed = {field.name for field in fields(PhotoRow)}
        self._class_columns = {d: f"class_{d}_pct" if f"{d}_pct" in fixed else f"{d}_pct" for d in diseases}
        self.columns = [*self._types, *self._class_columns.values()]
        # Areas in mm2 can be tiny, and must not round to nothing.
        self._float_formats = [".6f" if column.endswith("_mm2") else ".3f" for column in self.columns]

    def _values(self, row: Any) -> list[Any]:
        values = [*self._field_values(row), *(row.class_pct.get(d) for d in self._class_columns)]
        if self._flags_at is not None:
            values[self._flags_at] = _FLAG_SEPARATOR.join(row.flags) or None
        return values

    def cells(self, row: Any) -> list[Any]:
        return [
            format(value, spec)
            if isinstance(value, float)
            else escape_cell(value)
            if isinstance(value, str)
            else value
            for value, spec in zip(self._values(row), self._float_formats, strict=True)
        ]

    @contextmanager
    def writer(self, path: Path) -> Iterator[Any]:
        """A CSV writer below the header. The file gets its name only once the block has succeeded."""
        with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(map(escape_cell, self.columns))
            yield writer

    def read(self, path: Path) -> Iterator[Any]:
        adapter: TypeAdapter[Any] = TypeAdapter(self._row_type)
        with path.open(encoding="utf-8-sig", newline="") as file:
            for cells in csv.DictReader(file):
                values: dict[str, Any] = {
                    unescape_cell(k): unescape_cell(v) or None for k, v in cells.items()
                }
                values["flags"] = values["flags"].split(_FLAG_SEPARATOR) if values.get("flags") else ()
                values["class_pct"] = {d: values[c] for d, c in self._class_columns.items() if values[c]}
                yield adapter.validate_python(values)

    def frame(self, rows: Iterable[Any]) -> "pd.DataFrame":
        import pandas as pd

        frame = pd.DataFrame([self._values(row) for row in rows], columns=self.columns)
        return frame.astype(
            dict.fromkeys(self._class_columns.values(), "float64")
            | {
                column: dtype
                for column, kind in self._types.items()
                if (dtype := _dtype(get_args(kind) or [kind]))
            }
        )


def _dtype(kinds: Sequence[Any]) -> str | None:
    """Counts stay whole numbers, also in a column with gaps."""
    return "float64" if float in kinds else "Int64" if int in kinds else None
