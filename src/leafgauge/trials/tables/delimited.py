"""The cells of a CSV file, with whichever separator it has."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from leafgauge.core.errors import LeafgaugeError
from leafgauge.trials.advice import Advice, Choice

_SPARE_COLUMNS = 3  # These are read past the header's end, where a cell shows that its row has slipped.
_ENCODINGS = {
    "cp1252": "It is from Excel on Windows, in a Western European language",
    "cp1250": "It is from Excel on Windows, in a Central European language",
    "cp1251": "It is from Excel on Windows, in Cyrillic",
    "cp1254": "It is from Excel on Windows, in Turkish",
    "gb18030": "It is from Excel on Windows, in Chinese",
    "cp932": "It is from Excel on Windows, in Japanese",
    "mac-roman": "It is from Excel on a Mac",
    "utf-16": "It was saved as Unicode text",
}


def top_lines(path: Path, encoding: str | None, count: int) -> list[str]:
    with _text_of(path, encoding) as file:
        lines = [line[:100_000] for line in islice(file, count)]
    if "\0" in "".join(lines[:1]):
        raise LeafgaugeError(
            Advice(
                f"{path} is not UTF-8 text. Save it as 'CSV UTF-8' or .xlsx.",
                "Or try --encoding utf-16-le.",
                [Choice("Read it as Unicode text", {"encoding": "utf-16-le"})],
            )
        )
    return lines


def columns_below(
    path: Path, encoding: str | None, mark: str, header_row: int, width: int, kept: Sequence[int]
) -> list[np.ndarray]:
    """The `kept` columns, with a cell for every row below the header, also an empty row."""
    spare = range(width, width + _SPARE_COLUMNS)
    with _text_of(path, encoding) as file:
        list(islice(file, header_row))
        try:
            frame = pd.read_csv(
                _Headed(mark.join(map(str, range(spare.stop))), file),
                sep=mark,
                usecols=[*kept, *spare],
                dtype=object,
                index_col=False,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
        except pd.errors.ParserError as error:
            row = re.search(r"row (\d+)", str(error))
            where = f"{path}, row {header_row + int(row[1])}" if row else path
            raise LeafgaugeError(f"{where}: a cell does not end. Close its quotation mark.") from None
    slipped = [
        at for column in spare for at in np.flatnonzero(frame[str(column)].to_numpy().astype(bool))[:1]
    ]
    if slipped:
        raise LeafgaugeError(
            f"{path}, row {header_row + min(slipped) + 1}: more cells than the header's {width}. "
            f"Put quotation marks around cells that hold '{mark}', or add the missing header."
        )
    return [frame[str(column)].to_numpy() for column in kept]


class _Headed(io.TextIOBase):
    """The rest of a file, below a header of ours: pandas reads no column that its header lacks."""

    def __init__(self, header: str, file: TextIO) -> None:
        self._header, self._file = f"{header}\n", file

    def read(self, size: int | None = -1) -> str:
        header, self._header = self._header, ""
        return header or self._file.read(size or -1)


@contextmanager
def _text_of(path: Path, encoding: str | None) -> Iterator[TextIO]:
    try:
        file = path.open(encoding=encoding or "utf-8-sig")
    except LookupError:
        raise LeafgaugeError(f"'{encoding}' is not an encoding. Try cp1252, utf-16 or gb18030.") from None
    with file:
        try:
            yield file
        except UnicodeError:
            raise LeafgaugeError(
                Advice(
                    f"{path} can't be decoded as {encoding or 'UTF-8'} text. Save it as 'CSV UTF-8' or "
                    ".xlsx.",
                    "Or name its encoding, such as --encoding cp1252 (Excel on Windows) or --encoding "
                    "utf-16.",
                    [Choice(label, {"encoding": name}) for name, label in _ENCODINGS.items()],
                )
            ) from None
