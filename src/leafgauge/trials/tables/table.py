"""A user's table: columns of text, found by name however it is spelled, and read as what they hold."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from leafgauge.core.errors import LeafgaugeError
from leafgauge.trials.tables.cells import CellError, folded, header_key, mapped, name_in, numbers_in
from leafgauge.trials.tables.dates import days_in


@dataclass(frozen=True)
class Table:
    name: str  # for messages
    headers: list[str]
    columns: list[np.ndarray]  # of str, as in the file
    rows: np.ndarray  # their numbers, as a spreadsheet shows them
    semicolons: bool = False

    def __len__(self) -> int:
        return len(self.rows)

    def find(self, *names: str) -> str | None:
        """The first of `names` that the table has."""
        keys = set(map(header_key, self.headers))
        return next((name for name in names if header_key(name) in keys), None)

    def cells(self, name: str) -> np.ndarray:
        found = [at for at, header in enumerate(self.headers) if header_key(header) == header_key(name)]
        if not found:
            raise LeafgaugeError(
                f"{self.name} has no column '{name}'. It has {', '.join(self.headers[:30])}."
            )
        first, *others = (self.columns[at] for at in found)
        if any((other != first).any() for other in others):
            raise LeafgaugeError(f"{self.name} has {len(found)} columns named '{name}'. Rename all but one.")
        return first

    def names(self, name: str) -> np.ndarray:
        """Tidied text, empty where missing, and all empty without the column."""
        return mapped(self.cells(name), name_in) if self.find(name) else np.full(len(self), "", object)

    def says(self, name: str, *words: str) -> np.ndarray:
        if not self.find(name):
            return np.full(len(self), "" in words)
        return mapped(self.cells(name), lambda cell: folded(name_in(cell)) in words, bool)

    def numbers(self, name: str) -> np.ndarray:
        with self._locating(name):
            return numbers_in(self.cells(name).tolist(), percent=is_percent(name), semicolons=self.semicolons)

    def days(self, name: str, order: str | None) -> np.ndarray:
        with self._locating(name):
            return days_in(self.cells(name).tolist(), order)

    def where(self, chosen: np.ndarray) -> "Table":
        return replace(self, columns=[column[chosen] for column in self.columns], rows=self.rows[chosen])

    @contextmanager
    def _locating(self, name: str) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            row = self.rows[self.cells(name).tolist().index(error.cell)]
            raise LeafgaugeError(f"{self.name}, row {row}, column {name}: {error}") from None


def is_percent(column: str) -> bool:
    return header_key(column).endswith("pct")
