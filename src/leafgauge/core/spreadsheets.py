"""CSV files as spreadsheets save and open them: their delimiter, and text that must not run as a formula."""

import csv
from collections.abc import Callable, Sequence

DELIMITERS = ",;\t|"


def split_line(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def sniff_delimiter(lines: Sequence[str], is_header: Callable[[list[str]], bool]) -> str | None:
    """Return the delimiter that gives the widest header.

    `csv.Sniffer` is misled by titles and decimal commas.
    """
    splits = ((delimiter, split_line(line, delimiter)) for delimiter in DELIMITERS for line in lines)
    headers = [(delimiter, len(cells)) for delimiter, cells in splits if is_header(cells)]
    return max(headers, key=lambda header: header[1])[0] if headers else None


def _is_formula(text: str) -> bool:
    # Looking past apostrophes keeps the escape reversible for text that starts with one.
    return text.lstrip("' \n").startswith(("=", "+", "-", "@", "\t", "\r"))


def escape_cell(text: str) -> str:
    return f"'{text}" if _is_formula(text) else text


def unescape_cell(cell: str) -> str:
    return cell.removeprefix("'") if _is_formula(cell) else cell
