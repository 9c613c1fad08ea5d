"""The small CSV files of a labelled set."""

import csv
from pathlib import Path

from leafgauge.core.class_names import class_key
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.spreadsheets import sniff_delimiter, split_line, unescape_cell

_TITLE_LINES = 20  # The header is looked for in this many lines.


def read_records(path: Path, first: str, second: str) -> list[tuple[str, str]]:
    """Return the cells of two named columns, for each row in which either is filled."""

    def is_header(cells: list[str]) -> bool:
        return all([*map(class_key, cells)].count(class_key(name)) == 1 for name in (first, second))

    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines(keepends=True)
        if (delimiter := sniff_delimiter(lines[:_TITLE_LINES], is_header)) is None:
            raise LeafgaugeError(f"{path} should have the columns {first!r} and {second!r}, once each.")
        top = next(number for number, line in enumerate(lines) if is_header(split_line(line, delimiter)))
        header, *rows = csv.reader(lines[top:], delimiter=delimiter, skipinitialspace=True)
    except (UnicodeDecodeError, csv.Error) as error:
        raise LeafgaugeError(f"{path} can't be read ({error}). Save it as CSV UTF-8.") from None
    records = (dict(zip(map(class_key, header), map(unescape_cell, row), strict=False)) for row in rows)
    pairs = ((record.get(class_key(first), ""), record.get(class_key(second), "")) for record in records)
    return [pair for pair in pairs if "".join(pair).strip()]
