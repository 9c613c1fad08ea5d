"""A user's table: columns of text, found by name however it is spelled, and read as what they hold."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from leafgauge.core.errors import LeafgaugeError
from leafgauge.trials.advice import advice_in
from leafgauge.trials.tables.cells import CellError, folded, header_key, mapped, name_in, numbers_in
from leafgauge.trials.tables.dates import days_in

_NUMBERED = re.compile(r" ?\(([1-9])\)$")


@dataclass(frozen=True)
class Table:
    name: str  # Messages use this name.
    headers: list[str]
    columns: list[np.ndarray]  # The cells are strings, as in the file.
    rows: np.ndarray  # The rows are numbered as a spreadsheet shows them.
    semicolons: bool = False
    summary_rows: tuple[int, ...] = ()  # These rows were taken out.
    formats_lost: bool = False  # If set, a cell that shows 12.5 % holds 0.125.

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def distinct_headers(self) -> list[str]:
        """A name for each column: two named Dose are `Dose (1)` and `Dose (2)`."""
        keys = list(map(header_key, self.headers))
        return [
            f"{header} ({keys[: at + 1].count(key)})" if keys.count(key) > 1 else header
            for at, (header, key) in enumerate(zip(self.headers, keys, strict=True))
        ]

    def find(self, *names: str) -> str | None:
        """The first of `names` that the table has."""
        return next((name for name in names if self._places(name)), None)

    def cells(self, name: str) -> np.ndarray:
        if not (found := self._places(name)):
            raise LeafgaugeError(
                f"{self.name} has no column '{name}'. It has {', '.join(self.headers[:30])}."
            )
        first, *others = (self.columns[at] for at in found)
        if any((other != first).any() for other in others):
            raise LeafgaugeError(
                f"{self.name} has {len(found)} columns named '{name}', which differ. Name one as "
                f"'{name} (1)' or '{name} (2)', or rename all but one."
            )
        return first

    def header(self, name: str) -> str:
        """Return a column's name as the table spells it."""
        return self.headers[self._places(name)[0]]

    def grouped_by(self, name: str) -> "Table":
        """Return the table with only one column of this name, numbering the others.

        It is the one that its number names, or the first of several that group the rows alike, as a
        treatment's code and its product do.
        """
        found, alike = self._places(name), self._places(unnumbered(name))
        partings = {pd.factorize(mapped(self.columns[at], folded))[0].tobytes() for at in found}
        if len(alike) < 2 or len(partings) != 1 or found[0] not in alike:
            return self
        headers = list(self.headers)
        for number, at in enumerate(alike, 1):
            headers[at] = name if at == found[0] else f"{headers[at]} ({number})"
        return replace(self, headers=headers)

    def without(self, *names: str) -> "Table":
        dropped = {at for name in names for at in self._places(name)}
        return self.keeping([at for at in range(len(self.headers)) if at not in dropped])

    def keeping(self, places: list[int]) -> "Table":
        headers, columns = [self.headers[at] for at in places], [self.columns[at] for at in places]
        return replace(self, headers=headers, columns=columns)

    def with_column(self, name: str, cells: np.ndarray) -> "Table":
        rest = self.without(name)
        return replace(rest, headers=[*rest.headers, name], columns=[*rest.columns, cells])

    def names(self, name: str) -> np.ndarray:
        """Tidied text, empty where missing, and all empty without the column."""
        return mapped(self.cells(name), name_in) if self.find(name) else np.full(len(self), "", object)

    def says(self, name: str, *words: str) -> np.ndarray:
        if not self.find(name):
            return np.full(len(self), "" in words)
        return mapped(self.cells(name), lambda cell: folded(name_in(cell)) in words, bool)

    def numbers(self, name: str, *, percent: bool = False) -> np.ndarray:
        percent = percent or is_percent(name)
        with self._locating(name):
            values = numbers_in(self.cells(name).tolist(), percent=percent, semicolons=self.semicolons)
        if self.formats_lost and percent and (values > 0).any() and not (values > 1).any():
            raise LeafgaugeError(
                f"{self.name}, column {name}: no value is above 1, and this kind of file doesn't tell 0.5 "
                "from 50 %. Save it as .xlsx or CSV."
            )
        return values

    def days(self, name: str, order: str | None) -> np.ndarray:
        with self._locating(name):
            return days_in(self.cells(name).tolist(), order)

    def where(self, chosen: np.ndarray) -> "Table":
        return replace(self, columns=[column[chosen] for column in self.columns], rows=self.rows[chosen])

    def _places(self, name: str) -> list[int]:
        """`Dose (2)` is the second of several columns named Dose."""
        key = header_key(name)
        found = [at for at, header in enumerate(self.headers) if header_key(header) == key]
        if found or not (numbered := _NUMBERED.search(name)):
            return found
        return self._places(unnumbered(name))[int(numbered[1]) - 1 :][:1]

    @contextmanager
    def _locating(self, name: str) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            row = self.rows[self.cells(name).tolist().index(error.cell)]
            raise LeafgaugeError(advice_in(error).after(f"{self.name}, row {row}, column {name}: ")) from None


def is_percent(column: str) -> bool:
    return header_key(column).endswith("pct")


def unnumbered(column: str) -> str:
    return _NUMBERED.sub("", column)
