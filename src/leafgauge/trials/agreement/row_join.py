"""Pairing the rows of two tables."""

from collections.abc import Sequence

import numpy as np

from leafgauge.core.errors import LeafgaugeError
from leafgauge.trials.advice import Advice
from leafgauge.trials.photo_names import PhotoNames, cell_key
from leafgauge.trials.tables.cells import header_key, mapped
from leafgauge.trials.tables.dates import day_label
from leafgauge.trials.tables.table import Table

Keys = Sequence[tuple[str, str]]  # Each key has a column's name in the two tables.


def row_names(table: Table, keys: Sequence[str]) -> list[str]:
    named = zip(table.rows, *(table.names(key) for key in keys), strict=True)
    return [" / ".join(filter(None, parts)) or f"row {row}" for row, *parts in named]


def paired_rows(
    tables: Sequence[Table],
    keys: Keys,
    raters: Sequence[np.ndarray],
    date_order: str | None,
    pooled: int | None,
) -> tuple[np.ndarray, np.ndarray]:
    """(pairs, 2) places in the two tables, in the first's order, and a number for each pair's key.

    Each rater of a table may have a row for one key, and in the table `pooled` any number of them.
    """
    columns = [_comparable(tables, names, date_order) for names in keys]
    ours, theirs = (
        _places(
            table,
            [pair[side] for pair in columns],
            [names[side] for names in keys],
            None if side == pooled else raters[side],
        )
        for side, table in enumerate(tables)
    )
    pairs = [
        (at, other, places[0])
        for key, places in ours.items()
        for at in places
        for other in theirs.get(key, ())
        # Where both tables have raters of one item, each is compared with themselves.
        if not (all(map(len, raters)) and (places[1:] or theirs[key][1:]))
        or raters[0][at] == raters[1][other]
    ]
    found = np.array(sorted(pairs), int).reshape(-1, 3)
    return found[:, :2], found[:, 2]


def _comparable(tables: Sequence[Table], names: tuple[str, str], date_order: str | None) -> list[list[str]]:
    columns, kinds = list(zip(tables, names, strict=True)), set(map(header_key, names))
    for table, name in columns:
        table.cells(name)
    if "date" in kinds:
        return [[day_label(day) or "none" for day in table.days(name, date_order)] for table, name in columns]
    if "photo" not in kinds:
        return [mapped(table.names(name), str.casefold).tolist() for table, name in columns]
    ours, theirs = (mapped(table.names(name), cell_key).tolist() for table, name in columns)
    ours = _as_named_in(theirs, ours, tables[0])
    return [ours, _as_named_in(ours, theirs, tables[1])]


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


def _places(
    table: Table, columns: list[list[str]], keys: Sequence[str], raters: np.ndarray | None
) -> dict[tuple[str, ...], list[int]]:
    places: dict[tuple[str, ...], list[int]] = {}
    first: dict[tuple[str, ...], int] = {}
    for at, key in enumerate(zip(*columns, strict=True)):
        if not all(key):
            continue
        places.setdefault(key, []).append(at)
        if raters is not None and (earlier := first.setdefault((*key, *raters[at : at + 1]), at)) != at:
            if "date" not in map(header_key, keys) and len(set(table.names("date")[[earlier, at]])) > 1:
                raise LeafgaugeError(
                    Advice(
                        f"{table.name} has scores of {row_names(table, keys)[at]} on several dates. Keep one "
                        "date, or give both tables a date column.",
                        "Then add --on date to any --on.",
                    )
                )
            raise LeafgaugeError(
                Advice(
                    f"{table.name}: rows {table.rows[earlier]} and {table.rows[at]} are both for "
                    f"{row_names(table, keys)[at]}. Keep one, or tell them apart in a column leaf or rater.",
                    "Or name all the columns that tell rows apart with --on.",
                )
            )
    return places
