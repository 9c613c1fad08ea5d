"""Pairing the rows of two tables."""

from collections.abc import Sequence

import numpy as np

from leafgauge.core.errors import LeafgaugeError
from leafgauge.trials.photo_names import PhotoNames, photo_key
from leafgauge.trials.tables.cells import header_key, mapped
from leafgauge.trials.tables.dates import day_label
from leafgauge.trials.tables.table import Table

_FINER_KEYS = ("leaf", "date", "site")


def default_keys(first: Table, second: Table) -> list[str]:
    """`photo`, or else `plot`, with whatever both tables have to tell that one's rows apart."""
    shared = [name for name in ("photo", "plot", *_FINER_KEYS) if first.find(name) and second.find(name)]
    if "plot" in shared and "photo" not in shared:
        return shared
    return ["photo", *(["leaf"] if "leaf" in shared else [])]


def row_names(table: Table, keys: Sequence[str]) -> list[str]:
    named = zip(table.rows, *(table.names(key) for key in keys), strict=True)
    return [" / ".join(filter(None, parts)) or f"row {row}" for row, *parts in named]


def paired_rows(first: Table, second: Table, keys: Sequence[str], date_order: str | None) -> np.ndarray:
    """(pairs, 2) places in the two tables, in the first's order."""
    columns = [_comparable(first, second, key, date_order) for key in keys]
    ours, theirs = (
        _places(table, [pair[side] for pair in columns], keys) for side, table in enumerate((first, second))
    )
    return np.array([(at, theirs[key]) for key, at in ours.items() if key in theirs], int).reshape(-1, 2)


def _comparable(first: Table, second: Table, key: str, date_order: str | None) -> list[list[str]]:
    for table in (first, second):
        table.cells(key)
    if header_key(key) == "date":
        return [
            [day_label(day) or "none" for day in table.days(key, date_order)] for table in (first, second)
        ]
    if header_key(key) != "photo":
        return [mapped(table.names(key), str.casefold).tolist() for table in (first, second)]
    ours, theirs = (mapped(table.names(key), photo_key).tolist() for table in (first, second))
    ours = _as_named_in(theirs, ours, first)
    return [ours, _as_named_in(ours, theirs, second)]


def _as_named_in(others: list[str], photos: list[str], table: Table) -> list[str]:
    """A rater may leave out a photo's folder or extension."""
    full = list(dict.fromkeys(filter(None, others)))
    names, renamed = PhotoNames(full), {"": ""}
    for photo in dict.fromkeys(filter(None, photos)):
        fitting = [full[at] for at in names.fitting(photo) if len(full[at]) >= len(photo)]
        if len(fitting) > 1:
            raise LeafgaugeError(
                f"{table.name}: '{photo}' could be {fitting[0]} or {fitting[1]}. Write its name in full."
            )
        renamed[photo] = fitting[0] if fitting else photo
    return [renamed[photo] for photo in photos]


def _places(table: Table, columns: list[list[str]], keys: Sequence[str]) -> dict[tuple[str, ...], int]:
    places: dict[tuple[str, ...], int] = {}
    for at, key in enumerate(zip(*columns, strict=True)):
        if all(key) and places.setdefault(key, at) != at:
            raise LeafgaugeError(
                f"{table.name}: rows {table.rows[places[key]]} and {table.rows[at]} are both for "
                f"{row_names(table, keys)[at]}. Keep one, or name all the columns that tell rows apart with "
                "--on."
            )
    return places
