"""One photo's rows as the journal keeps them: ready to be copied into the tables."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import fields
from functools import lru_cache
from typing import NamedTuple

from leafgauge.core.classes import Classes
from leafgauge.measuring.rows import Measurement, PhotoRow
from leafgauge.results.overview import brief_leaves
from leafgauge.results.tables import ROW_TYPES, Table

Columns = Mapping[str, Sequence[str]]  # of each table

_PHOTO_FIELDS = [field.name for field in fields(PhotoRow)]


class Entry(NamedTuple):
    row: str  # the photo's row as JSON, unrounded
    brief: str  # as JSON, what the overview needs of its leaves
    photos: str  # its lines of each CSV file
    leaves: str
    lesions: str


@lru_cache(maxsize=4)
def tables_of(classes: Classes) -> dict[str, Table]:
    return {name: Table(name, classes) for name in ROW_TYPES}


def columns_of(classes: Classes) -> Columns:
    return {name: table.columns for name, table in tables_of(classes).items()}


def entry_of(measured: Measurement, classes: Classes) -> Entry:
    tables = tables_of(classes)
    known = {name: value for name in _PHOTO_FIELDS if (value := getattr(measured.photo, name)) is not None}
    return Entry(
        json.dumps(known, separators=(",", ":")),
        json.dumps(brief_leaves(measured)),
        tables["photos"].lines([measured.photo]),
        tables["leaves"].lines(measured.leaves),
        tables["lesions"].lines(measured.lesions),
    )


def photo_row(row: str) -> PhotoRow:
    values = json.loads(row)
    values["flags"] = tuple(values["flags"])
    return PhotoRow(**values)


def measurement_of(entry: Entry, classes: Classes, columns: Columns) -> Measurement:
    """Leaves and lesions come back as rounded in the tables. `columns` are those it was written with."""
    tables = tables_of(classes)
    return Measurement(
        photo_row(entry.row),
        tuple(tables["leaves"].parse(entry.leaves, columns["leaves"])),
        tuple(tables["lesions"].parse(entry.lesions, columns["lesions"])),
    )
