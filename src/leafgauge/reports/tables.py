"""A data frame as a report shows it: with named columns, rounded numbers, and cells that lead to photos."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from leafgauge.reports.glossary import Term

MOST_ROWS = 5000  # A browser takes seconds to lay out more, and the report would be too large to send.
MISSING = "\u2013"


@dataclass(frozen=True)
class Column:
    title: str
    meaning: str  # It is empty for a column of the user's own.
    is_number: bool
    cells: list[str]
    links: Sequence[str | None]  # Each cell opens this group of photos.


@dataclass(frozen=True)
class ShownTable:
    columns: list[Column]
    length: int
    full_length: int

    @property
    def terms(self) -> list[Term]:
        return [Term(column.title, column.meaning) for column in self.columns if column.meaning]


def shown_table(
    frame: pd.DataFrame, terms: Mapping[str, Term], links: Mapping[str, Sequence[str | None]] | None = None
) -> ShownTable:
    """The first `MOST_ROWS` rows of `frame`, without the columns that are empty in all of them.

    `terms` names the columns, and one that it lacks keeps its header. `links` gives some columns the group of
    photos that each of their cells opens.
    """
    shown, columns = frame.head(MOST_ROWS), []
    for name, values in shown.items():
        is_number = values.dtype.kind in "fiu"
        cells = _numbers(values) if is_number else values.fillna("").tolist()
        if set(cells) - {"", MISSING}:
            title, meaning = terms.get(name, Term(name, ""))
            columns.append(Column(title, meaning, is_number, cells, (links or {}).get(name, ())))
    return ShownTable(columns, len(shown), len(frame))


def _numbers(values: pd.Series) -> list[str]:
    numbers = values.to_numpy(float, na_value=np.nan)
    top = np.nanmax(np.abs(numbers), initial=0)
    decimals = 0 if values.dtype.kind != "f" else 1 if top > 100 else 2 if top > 2 else 3
    return [_rounded(number, decimals) for number in numbers.tolist()]


def _rounded(number: float, decimals: int) -> str:
    if number != number:
        return MISSING
    if 1e-6 <= abs(number) < 0.5 * 10**-decimals:  # A trace of disease must not read as none.
        return np.format_float_positional(number, 1, fractional=False)
    return f"{number:z.{decimals}f}"
