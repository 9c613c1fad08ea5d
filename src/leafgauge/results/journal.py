"""The hidden SQLite file that holds each photo's rows, and from which the tables are written."""

import json
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import TypeAdapter
from pydantic_core import to_json

from leafgauge.core.errors import LeafgaugeError
from leafgauge.measuring.rows import Measurement, PhotoRow
from leafgauge.results.locations import Location, path_from

FORMAT = 2
STALE_REVISION = -1  # No review has this revision, so rows that carry it are counted again.

_ENTRY = "name TEXT PRIMARY KEY, receipt BLOB, revision INTEGER, row BLOB, rows BLOB, model_rows BLOB"
# The table `places` holds each `Location`, and the column `receipt` each `PhotoInfo`.
_SCHEMA = f"""
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE places (position INTEGER PRIMARY KEY, name TEXT UNIQUE, place BLOB, page INTEGER);
CREATE TABLE finished ({_ENTRY});
CREATE TABLE staged ({_ENTRY});  -- of a run that has not ended
CREATE TABLE lines (name TEXT PRIMARY KEY, brief BLOB, photos TEXT, leaves TEXT, lesions TEXT);
CREATE TABLE moves (target TEXT PRIMARY KEY, source TEXT);  -- files still to be moved into place, or deleted
CREATE INDEX reviewed ON finished (revision) WHERE revision IS NOT NULL;
PRAGMA user_version = {FORMAT};
"""
_IN_ORDER = "FROM places CROSS JOIN finished USING (name)"
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")

EntryTable = Literal["finished", "staged"]
_adapter = cache(TypeAdapter)
_json = partial(to_json, fallback=lambda number: number.item())  # NumPy's numbers become Python's.


class DamagedJournalError(LeafgaugeError):
    """The next run rebuilds such a journal from the tables."""


@dataclass(frozen=True, slots=True)
class PhotoInfo:
    """Which file a photo's rows came from, and how they were made."""

    stamp: str | None = None  # The stamp is the file's size and times.
    digest: str | None = None  # This is the digest of the file's content.
    settings: str | None = None  # This is a digest of the version, model and options that measured the photo.
    # This has each picture's size in bytes. A failed photo has none.
    pictures: dict[str, int] = field(default_factory=dict)
    smallest_lesion_px: float | None = None  # The model could not have seen a smaller lesion.
    smallest_lesion_mm2: float | None = None
    has_own_scale: bool = False  # The folder's scale was not used, since the photo stores another.


class Entry(NamedTuple):
    """One photo. Its rows are JSON with named fields, so one that is added later reads as its default."""

    name: str
    info: PhotoInfo
    revision: int | None  # The rows follow this revision of the review.
    row: bytes  # This is the photo's row of photos.csv.
    rows: bytes  # These are its rows of all three tables, compressed.
    model_rows: bytes | None = None  # The model's own rows are kept if a review has replaced them.

    @classmethod
    def of(cls, measured: Measurement, info: PhotoInfo) -> "Entry":
        return cls(measured.photo.photo, info, None, _json(measured.photo), _packed(measured))

    def changed(self, change: Callable[[Measurement], Measurement]) -> "Entry":
        """Return a copy with the same change made to its rows and to the model's."""
        by_model = self.model_rows and _packed(change(measurement_of(self.model_rows)))
        entry = Entry.of(change(measurement_of(self.rows)), self.info)
        return entry._replace(revision=self.revision, model_rows=by_model)


class Lines(NamedTuple):
    """One photo's rows as the tables show them. They are cached, so that a review is quick."""

    brief: bytes  # This JSON has what the overview needs of the photo's leaves.
    photos: str
    leaves: str
    lesions: str


def _packed(measured: Measurement) -> bytes:
    return zlib.compress(_json(measured), 1)


def _info(info: bytes) -> PhotoInfo:
    return _adapter(PhotoInfo).validate_json(info)


def photo_row(row: bytes) -> PhotoRow:
    return _adapter(PhotoRow).validate_json(row)


def measurement_of(rows: bytes) -> Measurement:
    return _adapter(Measurement).validate_json(zlib.decompress(rows))


@contextmanager
def open_journal(path: Path, *, check: bool = False) -> Iterator["Journal"]:
    """`check` reads all of it, to find any damage."""
    damaged = f"{path} is damaged. Repeat the `leafgauge measure` command, which rebuilds it."
    uri = f"{path.absolute().as_uri()}?mode=rw"
    # SQLite takes no host in a URI, so a network share's goes into the path.
    uri = uri if uri.startswith("file:///") else uri.replace("file://", "file:////")
    try:
        with closing(sqlite3.connect(uri, timeout=30, isolation_level=None, uri=True)) as database:
            journal = Journal(database)
            if journal.format > FORMAT:
                raise LeafgaugeError(f"{path.parent} was written by a newer leafgauge. Upgrade leafgauge.")
            if not journal.format or (check and journal.run("PRAGMA quick_check(1)").fetchone() != ("ok",)):
                raise DamagedJournalError(damaged)
            yield journal
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "").startswith(_DAMAGE):
            raise DamagedJournalError(damaged) from error
        raise LeafgaugeError(
            f"Can't use {path}: {error}. If the disk is full, make room; the same command then carries on."
        ) from None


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
    def transaction(self) -> Iterator[None]:
        """Save all of the block's changes, or none. Outside such a block, each is saved by itself."""
        with self.database:
            self.run("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def write_ahead_log(self) -> Iterator[None]:
        """A write-ahead log saves a change without waiting for the disk, and is still safe from a kill."""
        self.run("PRAGMA journal_mode = WAL")
        self.run("PRAGMA synchronous = NORMAL")
        try:
            yield
        finally:
            with suppress(sqlite3.Error):  # A read-only disk can open the journal only as one file.
                self.run("PRAGMA journal_mode = DELETE")

    def value(self, key: str) -> Any:
        found = self.run("SELECT value FROM notes WHERE key = ?", (key,)).fetchone()
        return found and json.loads(found[0])

    def set_values(self, **values: Any) -> None:
        rows = [(key, json.dumps(value)) for key, value in values.items()]
        self.database.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?)", rows)

    def record_model(self, folder: Path, model: Path | None) -> None:
        """Record where a user's own model is, relative to the results folder."""
        self.set_values(model=model and path_from(folder, model))

    def locations(self) -> Iterator[Location]:
        return map(Location._make, self.run("SELECT name, place, page FROM places ORDER BY position"))

    def location(self, name: str) -> Location | None:
        found = self.run("SELECT name, place, page FROM places WHERE name = ?", (name,)).fetchone()
        return found and Location(*found)

    def set_locations(self, locations: Iterable[Location]) -> None:
        """Set which photos the folder holds, in the order of the tables."""
        self.run("DELETE FROM places")
        self.database.executemany("INSERT INTO places VALUES (NULL, ?, ?, ?)", locations)

    def put(self, entry: Entry, table: EntryTable = "finished") -> None:
        values = entry.name, to_json(entry.info), *entry[2:]
        self.run(f"INSERT OR REPLACE INTO {table} VALUES (?, ?, ?, ?, ?, ?)", values)
        if table == "finished":
            self.delete(entry.name, "lines")

    def entry(self, name: str, table: EntryTable = "finished") -> Entry | None:
        found = self.run(f"SELECT * FROM {table} WHERE name = ?", (name,)).fetchone()
        return found and Entry(name, _info(found[1]), *found[2:])

    def info(self, name: str, table: EntryTable = "finished") -> PhotoInfo | None:
        found = self.run(f"SELECT receipt FROM {table} WHERE name = ?", (name,)).fetchone()
        return found and _info(found[0])

    def digest(self, name: str) -> str | None:
        info = self.info(name)
        return info.digest if info else None

    def infos(self) -> Iterator[tuple[Location, PhotoInfo]]:
        for *location, info in self.run(f"SELECT name, place, page, receipt {_IN_ORDER} ORDER BY position"):
            yield Location(*location), _info(info)

    def delete(self, name: str, *tables: EntryTable | Literal["lines"]) -> None:
        for table in tables:
            self.run(f"DELETE FROM {table} WHERE name = ?", (name,))

    def clear(self, table: Literal["staged", "lines", "moves"]) -> None:
        self.run(f"DELETE FROM {table}")

    def rows(self) -> Iterator[bytes]:
        """Each photo's own row, in order."""
        return (row for (row,) in self.run(f"SELECT row {_IN_ORDER} ORDER BY position"))

    def lines(
        self, layout: Any, of: Callable[[Measurement], Lines]
    ) -> Iterator[tuple[PhotoRow, PhotoInfo, Lines]]:
        """Yield each photo in order. Its lines are cached until its rows or `layout` change."""
        if self.value("layout") != layout:
            self.clear("lines")
            self.set_values(layout=layout)
        for (name,) in self.run("SELECT name FROM places EXCEPT SELECT name FROM lines").fetchall():
            if entry := self.entry(name):
                self.run("INSERT INTO lines VALUES (?, ?, ?, ?, ?)", (name, *of(measurement_of(entry.rows))))
        query = f"SELECT row, receipt, {', '.join(Lines._fields)} {_IN_ORDER} CROSS JOIN lines USING (name)"
        for row, info, *lines in self.run(f"{query} ORDER BY position"):
            yield photo_row(row), _info(info), Lines(*lines)

    def revisions(self) -> dict[str, int]:
        return dict(self.run("SELECT name, revision FROM finished WHERE revision IS NOT NULL"))

    def plan_move(self, target: str, source: str | None) -> None:
        """Record a move between two paths below the results folder. With no source, delete the target."""
        self.run("INSERT OR REPLACE INTO moves VALUES (?, ?)", (target, source))

    def moves(self) -> Iterator[tuple[str, str | None]]:
        """Deletions come first, since on some disks a new name differs from an old one only in case."""
        return self.run("SELECT target, source FROM moves ORDER BY source IS NOT NULL, rowid")

    def has_move(self, target: str) -> bool:
        return self.run("SELECT 1 FROM moves WHERE target = ?", (target,)).fetchone() is not None
