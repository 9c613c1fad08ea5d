"""The one way in which finished results change.

New files are staged in a hidden folder. One transaction of the journal then records the new rows, and where
each file belongs. Until it ends the old results are whole, and afterwards any writer can finish the moves.
"""

import csv
import errno
import os
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import file_digest, write_bytes, write_json
from leafgauge.core.folders import sole_writer
from leafgauge.core.spreadsheets import escape_cell
from leafgauge.core.version import __version__
from leafgauge.measuring.masks import Masks
from leafgauge.measuring.rows import Measurement
from leafgauge.reports.overview import Overview, brief_leaves
from leafgauge.reports.run_report import write_report
from leafgauge.results.corrections import Corrections
from leafgauge.results.corrections.following import follow_photos
from leafgauge.results.edited_tables import edited_tables, import_edits, name_for_copy
from leafgauge.results.folder import (
    CHECKSUMS_FILE,
    MASKS,
    REPORT_FILE,
    RUN_FILE,
    SUMMARIES,
    ResultsFolder,
    classes_of,
    make_parent,
    picture_name,
)
from leafgauge.results.folder import FORMAT as RUN_FORMAT
from leafgauge.results.journal import FORMAT, Entry, Journal, Lines, PhotoInfo, open_journal, photo_row
from leafgauge.results.rebuilding import rebuilt_journal
from leafgauge.results.tables import ROW_TYPES, Table, csv_lines, header_of


@contextmanager
def writing(folder: ResultsFolder, wait_s: float = 1) -> Iterator[None]:
    """Lock the folder, and finish any change that was cut short. `wait_s` lets a review finish writing."""
    try:
        with sole_writer(folder.path, wait_s):
            if folder.publishing.path.exists() and folder.journal_path.exists():
                with suppress(LeafgaugeError), open_journal(folder.journal_path) as journal:
                    if journal.format == FORMAT:
                        _move_into_place(folder, journal)
            yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise LeafgaugeError(
            f"Can't write to {folder.path}: {error.strerror}. Make room; the same command then carries on."
        ) from None


@contextmanager
def saved_journal(folder: ResultsFolder, rebuilt: Journal | None) -> Iterator[Journal]:
    """Open the folder's journal for writing, after one that was rebuilt in memory has taken its place."""
    folder.claim()
    if rebuilt:
        for suffix in ("-wal", "-shm", "-journal"):
            Path(f"{folder.journal_path}{suffix}").unlink(missing_ok=True)
        write_bytes(folder.journal_path, rebuilt.database.serialize())
    with open_journal(folder.journal_path) as journal:
        yield journal


@contextmanager
def amending(folder: ResultsFolder, record: Mapping[str, Any]) -> Iterator["Change"]:
    """Change finished results outside a run, within `writing`. A folder of 0.3.0 gets today's format."""
    if rebuilt := rebuilt_journal(folder, record):
        folder.check_free()
    with (
        saved_journal(folder, rebuilt) as journal,
        Change(folder, journal, {**record, "format": RUN_FORMAT}).transaction() as change,
    ):
        yield change
        change.publish()


class Change:
    """Within `transaction`, put and drop photos, and then call `publish`."""

    def __init__(self, folder: ResultsFolder, journal: Journal, record: Mapping[str, Any]) -> None:
        self.folder, self.journal, self.record = folder, journal, record
        self.classes = classes_of(record)
        self.notes: list[str] = []
        # The cells are keyed by photo, then by the column that the user added.
        self.user_cells: dict[str, dict[str, str]] = {}
        self._tables = {name: Table(name, self.classes) for name in ROW_TYPES}

    @contextmanager
    def transaction(self) -> Iterator["Change"]:
        self.folder.publishing.path.mkdir(parents=True, exist_ok=True)
        with self.journal.transaction():
            self._import_reviews_and_edits()
            yield self
        _move_into_place(self.folder, self.journal)

    def put(self, entry: Entry, staged_in: ResultsFolder | None = None) -> None:
        """Add or replace a photo. If its pictures are new, `staged_in` holds all of them."""
        self._delete_pictures(entry.name, kept=() if staged_in else entry.info.pictures)
        if staged_in:
            for kind in entry.info.pictures:
                self._plan(picture_name(kind, entry.name), staged_in)
        self.journal.put(entry)

    def drop(self, name: str) -> None:
        self._delete_pictures(name)
        self.journal.delete(name, "finished", "lines")
        self.user_cells.pop(name, None)

    def masks(self, name: str, *, of_model: bool = False) -> Masks:
        """Read a photo's masks, also if they are still staged by the run that this change publishes."""
        is_staged = self.journal.has_move(picture_name(MASKS, name))
        return (self.folder.measuring if is_staged else self.folder).read_masks(name, of_model=of_model)

    def publish(self) -> Overview:
        """Stage the tables, the report and `run.json`."""
        staging, journal = self.folder.publishing, self.journal
        overview, smallest = self._write_tables()
        digests = {name: file_digest(staging.table_path(name)) for name in ROW_TYPES}
        record = {**self.record, "finished": True, **smallest, **overview.counts(), "tables": digests}
        photos = map(photo_row, journal.rows())
        write_report(staging.path / REPORT_FILE, record, self.classes, photos, overview)
        write_json(staging.path / RUN_FILE, record)
        edited = edited_tables(self.folder, journal)
        edited = [path for path in edited if file_digest(path) != digests[path.stem]]
        for path in edited:  # A copy of 0.3.0's results without the journal has no digests to tell by.
            self._keep_copy(path, "was edited" if journal.value("tables") else "may have been edited")
        if edited:
            self.notes.append("The new tables take over only added columns and exclusions, from photos.csv.")
        for name in SUMMARIES:
            _check_not_locked(self.folder.path / name)
            self._plan(name, staging)
        journal.set_values(tables=digests, columns=self._tables["photos"].columns, is_behind=False)
        journal.set_values(own_columns=journal.value("own_columns") or [], own_cells=self.user_cells)
        return overview

    def _import_reviews_and_edits(self) -> None:
        """The reviews and edits are of the finished results, so this comes before any change to those."""
        corrections, journal = Corrections(self.folder.path), self.journal
        follow_photos(corrections, journal.digest, journal.revisions(), {})
        self.user_cells = journal.value("own_cells") or {}
        table, is_unread = self.folder.table_path("photos"), journal.value("own_cells") is None
        if table.exists() and (is_unread or table in edited_tables(self.folder, journal)):
            self.user_cells |= import_edits(self.folder, journal, self._tables["photos"].columns)
        states = corrections.states()
        corrections.identify({name: journal.digest(name) for name in states if not states[name].digest})

    def _write_tables(self) -> tuple[Overview, dict[str, float | None]]:
        overview, tables, staging = Overview(self.classes), self._tables, self.folder.publishing
        smallest: dict[str, float | None] = dict.fromkeys(("smallest_lesion_px", "smallest_lesion_mm2"))
        user_columns = self.journal.value("own_columns") or []
        layout = [__version__, *(table.columns for table in tables.values())]
        paths = [*map(staging.table_path, tables), staging.path / CHECKSUMS_FILE]
        with ExitStack() as stack:
            photos, leaves, lesions, checksums = (
                stack.enter_context(path.open("w", encoding="utf-8", newline="")) for path in paths
            )
            photos.write(_with_cells(header_of(tables["photos"].columns), user_columns))
            leaves.write(header_of(tables["leaves"].columns))
            lesions.write(header_of(tables["lesions"].columns))
            digests = csv.writer(checksums, lineterminator="\n")
            digests.writerow(["photo", "sha256"])
            for row, info, lines in self.journal.lines(layout, self._lines):
                own = self.user_cells.get(row.photo, {})
                photos.write(_with_cells(lines.photos, list(map(own.get, user_columns))))
                leaves.write(lines.leaves)
                lesions.write(lines.lesions)
                if info.digest and info.pictures:
                    digests.writerow([escape_cell(row.photo), info.digest])
                overview.add(row, from_json(lines.brief))
                for key, so_far in smallest.items():
                    if (size := getattr(info, key)) is not None:
                        smallest[key] = max(size, so_far or 0)
        return overview, smallest

    def _lines(self, measured: Measurement) -> Lines:
        parts = [measured.photo], measured.leaves, measured.lesions
        return Lines(to_json(brief_leaves(measured)), *map(Table.lines, self._tables.values(), parts))

    def _delete_pictures(self, name: str, kept: Collection[str] = ()) -> None:
        """Plan to delete all but the kinds `kept`. One that was painted on is copied first."""
        before = self.journal.info(name) or PhotoInfo()
        for kind in before.pictures.keys() - kept:
            is_edited = self.folder.picture_size(kind, name) not in (None, 0, before.pictures[kind])
            if is_edited and not self.journal.has_move(picture_name(kind, name)):
                self._keep_copy(Path(self.folder.picture_path(kind, name)))
            self.journal.plan_move(picture_name(kind, name), None)

    def _keep_copy(self, path: Path, why: str = "was edited") -> None:
        copy = path.with_name(name_for_copy(path)).relative_to(self.folder.path).as_posix()
        write_bytes(self.folder.publishing.path / copy, path.read_bytes())
        self._plan(copy, self.folder.publishing)
        self.notes.append(f"{path.name} {why}, and is kept as {copy}.")

    def _plan(self, name: str, staged_in: ResultsFolder) -> None:
        self.journal.plan_move(name, f"{staged_in.path.name}/{name}")


def _with_cells(line: str, cells: list[Any]) -> str:
    return line[:-1] + csv_lines([["", *cells]]) if cells else line


def _check_not_locked(path: Path) -> None:
    """Moving a file onto itself changes nothing, and Windows refuses it while a spreadsheet has the file."""
    try:
        with suppress(FileNotFoundError):
            path.replace(path)
    except PermissionError:
        raise LeafgaugeError(
            f"{path} is open in another program, so the results are as they were. Close it; the same "
            "command then carries on."
        ) from None


def _move_into_place(folder: ResultsFolder, journal: Journal) -> None:
    """Carry out the moves that the journal lists. It is safe to repeat this after a kill."""
    for target, source in journal.moves():
        path, staged = f"{folder.path}/{target}", f"{folder.path}/{source}"  # Text is quicker than a Path.
        if source is None:
            with suppress(OSError):
                Path(path).unlink()
                for emptied in Path(path).parents[: target.count("/")]:
                    emptied.rmdir()
        elif os.path.lexists(staged):
            make_parent(path)
            try:
                os.replace(staged, path)  # noqa: PTH105
            except OSError as error:
                if error.errno != errno.EXDEV:  # `masks` may be a link to another disk.
                    raise
                shutil.move(staged, path)
    journal.clear("moves")
    shutil.rmtree(folder.publishing.path)
