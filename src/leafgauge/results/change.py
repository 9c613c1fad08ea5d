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
from leafgauge.measuring.rows import Measurement
from leafgauge.reports.overview import Overview, brief_leaves
from leafgauge.reports.run_report import write_report
from leafgauge.results.corrections import Corrections
from leafgauge.results.corrections.following import follow_photos
from leafgauge.results.edited_tables import edited_tables, name_for_copy, take_up_edits
from leafgauge.results.folder import (
    CHECKSUMS_FILE,
    REPORT_FILE,
    RUN_FILE,
    SUMMARIES,
    ResultsFolder,
    classes_of,
    make_parent,
    picture_name,
)
from leafgauge.results.journal import FORMAT, Entry, Journal, Lines, open_journal, photo_row
from leafgauge.results.tables import ROW_TYPES, Table, csv_lines, header_of


@contextmanager
def writing(folder: ResultsFolder, wait_s: float) -> Iterator[None]:
    """Hold the folder, with any change that was cut short finished."""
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


def save_journal(folder: ResultsFolder, journal: Journal) -> None:
    """One that was made in memory."""
    folder.claim()
    for suffix in ("-wal", "-shm", "-journal"):
        Path(f"{folder.journal_path}{suffix}").unlink(missing_ok=True)
    write_bytes(folder.journal_path, journal.database.serialize())


class Change:
    """`with Change(...).made() as change:` alter the journal, and `publish`."""

    def __init__(self, folder: ResultsFolder, journal: Journal, record: Mapping[str, Any]) -> None:
        self.folder, self.journal, self.record = folder, journal, record
        self.classes = classes_of(record)
        self.notes: list[str] = []
        self._dealt_with: set[str] = set()  # photos whose receipts no longer describe the files in place
        self._tables = {name: Table(name, self.classes) for name in ROW_TYPES}

    @contextmanager
    def made(self) -> Iterator["Change"]:
        self.folder.publishing.path.mkdir(parents=True, exist_ok=True)
        with self.journal.together():
            self._take_in_users_work()
            yield self
        _move_into_place(self.folder, self.journal)

    def put(self, entry: Entry, staged_in: ResultsFolder | None = None) -> None:
        """`staged_in` holds all of its pictures, if they are new."""
        self._give_up_pictures(entry.name, entry.receipt.pictures, are_replaced=bool(staged_in))
        if staged_in:
            for kind in entry.receipt.pictures:
                self._plan(picture_name(kind, entry.name), staged_in)
        self.journal.put(entry)

    def drop(self, name: str) -> None:
        """Its row goes once the journal's places leave it out."""
        self._give_up_pictures(name, {}, are_replaced=True)
        self.journal.set_own_cells(name, {})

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
        for path in edited:  # a copy of 0.3.0's results without the journal has no digests to tell by
            self._keep_copy(path, "was edited" if journal.note("tables") else "may have been edited")
        if edited:
            self.notes.append("The new tables take over only added columns and exclusions, from photos.csv.")
        for name in SUMMARIES:
            _check_not_locked(self.folder.path / name)
            self._plan(name, staging)
        journal.set_notes(tables=digests, columns=self._tables["photos"].columns, is_behind=False)
        journal.set_notes(own_columns=journal.note("own_columns") or [])
        return overview

    def _take_in_users_work(self) -> None:
        """The reviews and edits are of the finished results, so this comes before any change to those."""
        corrections, journal = Corrections(self.folder.path), self.journal
        follow_photos(corrections, journal.digest, journal.revisions(), {})
        table, is_unread = self.folder.table_path("photos"), journal.note("own_columns") is None
        if table.exists() and (is_unread or table in edited_tables(self.folder, journal)):
            take_up_edits(self.folder, journal, self._tables["photos"].columns)
        states = corrections.states()
        corrections.identify({name: journal.digest(name) for name in states if not states[name].digest})

    def _write_tables(self) -> tuple[Overview, dict[str, float | None]]:
        overview, tables, staging = Overview(self.classes), self._tables, self.folder.publishing
        smallest: dict[str, float | None] = dict.fromkeys(("smallest_lesion_px", "smallest_lesion_mm2"))
        own_columns = self.journal.note("own_columns") or []
        layout = [__version__, *(table.columns for table in tables.values())]
        paths = [*map(staging.table_path, tables), staging.path / CHECKSUMS_FILE]
        with ExitStack() as stack:
            photos, leaves, lesions, checksums = (
                stack.enter_context(path.open("w", encoding="utf-8", newline="")) for path in paths
            )
            photos.write(_extended(header_of(tables["photos"].columns), own_columns))
            leaves.write(header_of(tables["leaves"].columns))
            lesions.write(header_of(tables["lesions"].columns))
            digests = csv.writer(checksums, lineterminator="\n")
            digests.writerow(["photo", "sha256"])
            for row, receipt, lines in self.journal.lines(layout, self._lines):
                own = self.journal.own_cells(row.photo) if own_columns else {}
                photos.write(_extended(lines.photos, list(map(own.get, own_columns))))
                leaves.write(lines.leaves)
                lesions.write(lines.lesions)
                if receipt.digest:
                    digests.writerow([escape_cell(row.photo), receipt.digest])
                overview.add(row, from_json(lines.brief))
                for key, so_far in smallest.items():
                    if (size := getattr(receipt, key)) is not None:
                        smallest[key] = max(size, so_far or 0)
        return overview, smallest

    def _lines(self, measured: Measurement) -> Lines:
        parts = [measured.photo], measured.leaves, measured.lesions
        return Lines(to_json(brief_leaves(measured)), *map(Table.lines, self._tables.values(), parts))

    def _give_up_pictures(self, name: str, kept: Collection[str], *, are_replaced: bool) -> None:
        """Delete all but the kinds `kept`. One that was painted on, and would be lost, is copied first."""
        before, is_in_place = self.journal.receipt(name), name not in self._dealt_with
        for kind, size in before.pictures.items() if before else ():
            is_lost = is_in_place and (are_replaced or kind not in kept)
            if is_lost and self.folder.picture_size(kind, name) not in (None, 0, size):
                self._keep_copy(Path(self.folder.picture_path(kind, name)))
            if kind not in kept:
                self.journal.plan_move(picture_name(kind, name), None)
        if are_replaced:
            self._dealt_with.add(name)

    def _keep_copy(self, path: Path, why: str = "was edited") -> None:
        copy = path.with_name(name_for_copy(path)).relative_to(self.folder.path).as_posix()
        write_bytes(self.folder.publishing.path / copy, path.read_bytes())
        self._plan(copy, self.folder.publishing)
        self.notes.append(f"{path.name} {why}, and is kept as {copy}.")

    def _plan(self, name: str, staged_in: ResultsFolder) -> None:
        self.journal.plan_move(name, f"{staged_in.path.name}/{name}")


def _extended(line: str, cells: list[Any]) -> str:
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
    """Harmless to repeat."""
    for target, source in journal.moves():
        path, staged = f"{folder.path}/{target}", f"{folder.path}/{source}"  # as text, which is quicker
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
                if error.errno != errno.EXDEV:  # `masks` may be a link to another disk
                    raise
                shutil.move(staged, path)
    journal.forget_moves()
    shutil.rmtree(folder.publishing.path)
