"""The hidden SQLite file that holds each photo's rows, and from which the tables are written."""

import json
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import TypeAdapter
from pydantic_core import to_json

from leafgauge.core.errors import LeafgaugeError
from leafgauge.measuring.rows import Measurement, PhotoRow
from leafgauge.results.places import Place, place_of

FORMAT = 2
UNSETTLED = -1  # the revision of rows that follow no review that exists

_ENTRY = "name TEXT PRIMARY KEY, receipt BLOB, revision INTEGER, row BLOB, rows BLOB, model_rows BLOB"
_SCHEMA = f"""
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE places (position INTEGER PRIMARY KEY, name TEXT UNIQUE, place BLOB, page INTEGER);
CREATE TABLE finished ({_ENTRY});
CREATE TABLE staged ({_ENTRY});  -- of a run that has not ended
CREATE TABLE own_cells (name TEXT PRIMARY KEY, cells TEXT);  -- in columns that the user added to photos.csv
CREATE TABLE moves (target TEXT PRIMARY KEY, source TEXT);  -- files still to be moved into place, or deleted
CREATE INDEX reviewed ON finished (revision) WHERE revision IS NOT NULL;
PRAGMA user_version = {FORMAT};
"""
_IN_ORDER = "FROM places CROSS JOIN finished USING (name)"

Shelf = Literal["finished", "staged"]
_adapter = cache(TypeAdapter)


class DamagedJournalError(LeafgaugeError):
    pass


@dataclass(frozen=True, slots=True)
class Receipt:
    """What is known of a photo besides its rows."""

    stamp: str | None = None
    digest: str | None = None
    settings: str | None = None  # stands for the version, model and options that measured it
    pictures: dict[str, int] = field(default_factory=dict)  # the size of each; none if it failed
    smallest_lesion_px: float | None = None  # that could be seen
    smallest_lesion_mm2: float | None = None
    has_own_scale: bool = False  # the folder's scale was not used, since the photo stores another


class Entry(NamedTuple):
    """One photo. Its rows are JSON with named fields, so one that is added later reads as its default."""

    name: str
    receipt: Receipt
    revision: int | None  # of the review that the rows follow
    row: bytes  # the photo's alone
    rows: bytes
    model_rows: bytes | None = None  # where a review has replaced them

    @classmethod
    def of(cls, measured: Measurement, receipt: Receipt) -> "Entry":
        row, rows = (
            to_json(part, fallback=lambda number: number.item()) for part in (measured.photo, measured)
        )
        return cls(measured.photo.photo, receipt, None, row, zlib.compress(rows, 1))


def photo_row(row: bytes) -> PhotoRow:
    return _adapter(PhotoRow).validate_json(row)


def measurement_of(rows: bytes) -> Measurement:
    return _adapter(Measurement).validate_json(zlib.decompress(rows))


@contextmanager
def open_journal(path: Path) -> Iterator["Journal"]:
    try:
        uri = f"{path.absolute().as_uri()}?mode=rw"
        uri = uri if uri.startswith("file:///") else uri.replace("file://", "file:////")  # a network share
        with closing(sqlite3.connect(uri, timeout=30, isolation_level=None, uri=True)) as database:
            journal = Journal(database)
            if journal.format > FORMAT:
                raise LeafgaugeError(f"{path.parent} was written by a newer leafgauge. Upgrade leafgauge.")
            if not journal.format:
                raise DamagedJournalError(_damaged(path, "it is empty"))
            yield journal
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "").startswith(
            ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")
        ):
            raise DamagedJournalError(_damaged(path, error)) from None
        raise LeafgaugeError(
            f"Can't use {path}: {error}. If the disk is full, make room; the same command then carries on."
        ) from None


def _damaged(path: Path, reason: object) -> str:
    return f"{path} is damaged ({reason}). Repeat the `leafgauge measure` command, which rebuilds it."


class Journal:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        self.run = database.execute
        self.format: int = self.run("PRAGMA user_version").fetchone()[0]

    @classmethod
    def in_memory(cls) -> "Journal":
        database = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        database.executescript(_SCHEMA)
        return cls(database)

    def __del__(self) -> None:
        with suppress(sqlite3.Error):
            self.database.close()

    @contextmanager
    def together(self) -> Iterator[None]:
        """All of the block's changes, or none. Outside one, each change is saved by itself."""
        with self.database:
            self.run("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def many_changes(self) -> Iterator[None]:
        """A write-ahead log saves a change without waiting for the disk, and is still safe from a kill."""
        self.run("PRAGMA journal_mode = WAL")
        self.run("PRAGMA synchronous = NORMAL")
        try:
            yield
        finally:
            with suppress(sqlite3.Error):  # back to one file, which a read-only disk can open too
                self.run("PRAGMA journal_mode = DELETE")

    def note(self, key: str) -> Any:
        found = self.run("SELECT value FROM notes WHERE key = ?", (key,)).fetchone()
        return found and json.loads(found[0])

    def set_notes(self, **notes: Any) -> None:
        values = [(key, json.dumps(value)) for key, value in notes.items()]
        self.database.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?)", values)

    def note_model(self, folder: Path, model: Path | None) -> None:
        """Where a user's own model is, seen from the results folder."""
        place = model and place_of(os.path.realpath(model), os.path.realpath(folder))
        self.set_notes(model=place and os.fsdecode(place))

    def places(self) -> Iterator[Place]:
        return map(Place._make, self.run("SELECT name, place, page FROM places ORDER BY position"))

    def place(self, name: str) -> Place | None:
        found = self.run("SELECT name, place, page FROM places WHERE name = ?", (name,)).fetchone()
        return found and Place(*found)

    def set_places(self, places: Iterable[Place]) -> None:
        """The folder's photos, in the order of the tables. Any others are forgotten."""
        self.run("DELETE FROM places")
        self.database.executemany("INSERT INTO places VALUES (NULL, ?, ?, ?)", places)
        for table in ("finished", "own_cells"):
            self.run(f"DELETE FROM {table} WHERE name NOT IN (SELECT name FROM places)")

    def put(self, entry: Entry, shelf: Shelf = "finished") -> None:
        values = entry.name, to_json(entry.receipt), *entry[2:]
        self.run(f"INSERT OR REPLACE INTO {shelf} VALUES (?, ?, ?, ?, ?, ?)", values)

    def entry(self, name: str, shelf: Shelf = "finished") -> Entry | None:
        found = self.run(f"SELECT * FROM {shelf} WHERE name = ?", (name,)).fetchone()
        return found and Entry(name, _adapter(Receipt).validate_json(found[1]), *found[2:])

    def receipt(self, name: str, shelf: Shelf = "finished") -> Receipt | None:
        found = self.run(f"SELECT receipt FROM {shelf} WHERE name = ?", (name,)).fetchone()
        return found and _adapter(Receipt).validate_json(found[0])

    def digest(self, name: str) -> str | None:
        receipt = self.receipt(name)
        return receipt.digest if receipt else None

    def forget_staged(self, name: str | None = None) -> None:
        """One photo, or all."""
        self.run("DELETE FROM staged" + " WHERE name = ?" * bool(name), [name] * bool(name))

    def rows(self) -> Iterator[bytes]:
        """Each photo's own row, in order."""
        return (row for (row,) in self.run(f"SELECT row {_IN_ORDER} ORDER BY position"))

    def measurements(self) -> Iterator[tuple[Measurement, Receipt]]:
        for rows, receipt in self.run(f"SELECT rows, receipt {_IN_ORDER} ORDER BY position"):
            yield measurement_of(rows), _adapter(Receipt).validate_json(receipt)

    def revisions(self) -> dict[str, int]:
        return dict(self.run("SELECT name, revision FROM finished WHERE revision IS NOT NULL"))

    def own_cells(self, name: str) -> dict[str, str]:
        found = self.run("SELECT cells FROM own_cells WHERE name = ?", (name,)).fetchone()
        return json.loads(found[0]) if found else {}

    def set_own_cells(self, name: str, cells: dict[str, str]) -> None:
        self.run("INSERT OR REPLACE INTO own_cells VALUES (?, ?)", (name, json.dumps(cells)))

    def plan_move(self, target: str, source: str | None) -> None:
        """Both are below the results folder. Without a source, the target is to be deleted."""
        self.run("INSERT OR REPLACE INTO moves VALUES (?, ?)", (target, source))

    def moves(self) -> Iterator[tuple[str, str | None]]:
        """Deletions come first, since on some disks a new name differs from an old one only in case."""
        return self.run("SELECT target, source FROM moves ORDER BY source IS NOT NULL, rowid")

    def has_moves(self) -> bool:
        return self.run("SELECT 1 FROM moves LIMIT 1").fetchone() is not None

    def forget_moves(self) -> None:
        self.run("DELETE FROM moves")
