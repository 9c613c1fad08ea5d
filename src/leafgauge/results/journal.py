"""The hidden SQLite file that takes each photo as it is finished, and from which the tables are written."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from leafgauge.core.errors import LeafgaugeError
from leafgauge.photos.source import PhotoSource
from leafgauge.results.entries import Entry
from leafgauge.results.fingerprints import Fingerprint
from leafgauge.results.places import place_of

FORMAT = 1
UNSETTLED = -1  # the revision of a photo whose pictures are being replaced

_SCHEMA = f"""
BEGIN;
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE places (position INTEGER PRIMARY KEY, name TEXT UNIQUE, place BLOB, page INTEGER);
CREATE TABLE entries (
    name TEXT PRIMARY KEY, stamp TEXT, digest TEXT, mask_bytes INTEGER, smallest_px REAL, smallest_mm2 REAL,
    revision INTEGER,  -- of the review that the rows follow
    row TEXT, brief TEXT, photos TEXT, leaves TEXT, lesions TEXT,
    model_entry TEXT  -- the model's own rows, where a review has replaced them
);
CREATE INDEX reviewed ON entries (revision) WHERE revision IS NOT NULL;
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_ENTRY = ", ".join(Entry._fields)


class DamagedJournalError(LeafgaugeError):
    pass


class Place(NamedTuple):
    name: str
    place: bytes | None = None  # None for an array, or where it was never recorded
    page: int | None = None

    @classmethod
    def of(cls, source: PhotoSource, home: str) -> "Place":
        """`home` is the results folder's real path."""
        place = place_of(source.content, home) if isinstance(source.content, str) else None
        return cls(source.name, place, source.page)


class Receipt(NamedTuple):
    """What is known of a finished photo besides its rows."""

    fingerprint: Fingerprint = Fingerprint()
    mask_bytes: int | None = None  # of its mask and leaf mask together; None if it failed
    smallest_lesion: tuple[float | None, float | None] = (None, None)  # that could be seen, in px and mm2


@contextmanager
def open_journal(path: Path, *, create: bool = False) -> Iterator["Journal"]:
    try:
        uri = f"{path.absolute().as_uri()}?mode={'rwc' if create else 'rw'}"
        uri = uri if uri.startswith("file:///") else uri.replace("file://", "file:////")  # a network share
        with closing(sqlite3.connect(uri, timeout=30, isolation_level=None, uri=True)) as database:
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT:
                raise LeafgaugeError(f"{path.parent} was written by a newer leafgauge. Upgrade leafgauge.")
            if create and not version:
                database.executescript(_SCHEMA)
            yield Journal(database)
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "").startswith(
            ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")
        ):
            raise DamagedJournalError(
                f"{path} is damaged ({error}). Delete it, and measure the photos again."
            ) from None
        raise LeafgaugeError(
            f"Can't use {path}: {error}. If the disk is full, make room; the same command then carries on."
        ) from None


class Journal:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._run = database.execute

    @contextmanager
    def together(self) -> Iterator[None]:
        """All of the block's changes, or none. Outside one, each change is saved by itself."""
        with self._database:
            self._run("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def many_changes(self) -> Iterator[None]:
        """A write-ahead log saves a change without waiting for the disk, and is still safe from a kill."""
        self._run("PRAGMA journal_mode = WAL")
        self._run("PRAGMA synchronous = NORMAL")
        try:
            yield
        finally:
            with suppress(sqlite3.Error):  # back to one file, which a read-only disk can open too
                self._run("PRAGMA journal_mode = DELETE")

    def check(self) -> None:
        self.note("columns")
        if self._run("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise DamagedJournalError

    def note(self, key: str) -> Any:
        found = self._run("SELECT value FROM notes WHERE key = ?", (key,)).fetchone()
        return found and json.loads(found[0])

    def set_notes(self, **notes: Any) -> None:
        values = [(key, json.dumps(value)) for key, value in notes.items()]
        self._database.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?)", values)

    def note_model(self, folder: Path, model: Path | None) -> None:
        """Where `review` finds a user's own model, seen from the results folder."""
        place = model and place_of(os.path.realpath(model), os.path.realpath(folder))
        self.set_notes(model=place and os.fsdecode(place))

    def places(self) -> Iterator[Place]:
        return (
            Place(*found) for found in self._run("SELECT name, place, page FROM places ORDER BY position")
        )

    def place(self, name: str) -> Place | None:
        found = self._run("SELECT name, place, page FROM places WHERE name = ?", (name,)).fetchone()
        return found and Place(*found)

    def set_places(self, places: Iterable[Place]) -> None:
        """The run's photos, in the order of the tables. Any others are forgotten."""
        self._run("DELETE FROM places")
        self._database.executemany("INSERT INTO places VALUES (NULL, ?, ?, ?)", places)
        self._run("DELETE FROM entries WHERE name NOT IN (SELECT name FROM places)")

    def add(self, name: str, entry: Entry, receipt: Receipt) -> None:
        values = (name, *receipt.fingerprint, receipt.mask_bytes, *receipt.smallest_lesion, *entry)
        self._run(
            "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, NULL, ?, ?, ?, ?, ?, NULL)", values
        )

    def forget(self, name: str) -> None:
        self._run("DELETE FROM entries WHERE name = ?", (name,))

    def forget_all(self) -> None:
        self._run("DELETE FROM entries")

    def receipt(self, name: str) -> Receipt | None:
        query = "SELECT stamp, digest, mask_bytes, smallest_px, smallest_mm2 FROM entries WHERE name = ?"
        found = self._run(query, (name,)).fetchone()
        return found and Receipt(Fingerprint(*found[:2]), found[2], found[3:])

    def restamp(self, name: str, stamp: str | None) -> None:
        self._run("UPDATE entries SET stamp = ? WHERE name = ?", (stamp, name))

    def smallest_lesion(self) -> tuple[float | None, float | None]:
        return self._run("SELECT max(smallest_px), max(smallest_mm2) FROM entries").fetchone()

    def entry(self, name: str) -> Entry | None:
        found = self._run(f"SELECT {_ENTRY} FROM entries WHERE name = ?", (name,)).fetchone()
        return found and Entry(*found)

    def model_entry(self, name: str) -> Entry | None:
        found = self._run("SELECT model_entry FROM entries WHERE name = ?", (name,)).fetchone()
        return Entry(*json.loads(found[0])) if found and found[0] else self.entry(name)

    def column(self, *fields: str) -> Iterator[tuple[str, ...]]:
        """These fields of each finished photo's entry, in order."""
        query = f"SELECT {', '.join(fields)} FROM places CROSS JOIN entries USING (name) ORDER BY position"
        return self._run(query)

    def revisions(self) -> dict[str, int]:
        return dict(self._run("SELECT name, revision FROM entries WHERE revision IS NOT NULL"))

    def set_revision(self, name: str, revision: int | None, mask_bytes: int | None = None) -> None:
        query = "UPDATE entries SET revision = ?, mask_bytes = coalesce(?, mask_bytes) WHERE name = ?"
        self._run(query, (revision, mask_bytes, name))

    def replace_entry(self, name: str, entry: Entry, model_entry: Entry) -> None:
        kept = None if entry == model_entry else json.dumps(model_entry)
        query = f"UPDATE entries SET ({_ENTRY}, model_entry) = (?, ?, ?, ?, ?, ?) WHERE name = ?"
        self._run(query, (*entry, kept, name))
