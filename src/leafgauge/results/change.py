"""The one way in which finished results change.

New files are staged in a hidden folder. One transaction of the journal then records the new rows, and where
each file belongs. Until it ends the old results are whole, and afterwards any writer can finish the moves.
"""

import csv
import errno
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import file_digest, write_bytes, write_json
from leafgauge.core.folders import sole_writer
from leafgauge.results.corrections import Corrections
from leafgauge.results.corrections.following import follow_photos
from leafgauge.results.edited_tables import edited_tables, name_for_copy, take_up_edits
from leafgauge.results.folder import MASKS, REPORT_FILE, RUN_FILE, ResultsFolder, classes_of, picture_name
from leafgauge.results.journal import FORMAT, Entry, Journal, open_journal, photo_row
from leafgauge.results.overview import Overview, brief_leaves
from leafgauge.results.report import write_report
from leafgauge.results.tables import ROW_TYPES, Table

_SUMMARIES = (*(f"{table}.csv" for table in ROW_TYPES), REPORT_FILE, RUN_FILE)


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
        self._replaced: set[str] = set()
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
        self._drop_pictures(entry.name, kept=entry.receipt.pictures)
        if staged_in:
            self._keep_mask_if_edited(entry.name)
            for kind in entry.receipt.pictures:
                self._plan(picture_name(kind, entry.name), staged_in)
        self.journal.put(entry)

    def drop(self, name: str) -> None:
        """Its row goes once the journal's places leave it out."""
        self._drop_pictures(name, kept={})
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
        for path in edited_tables(self.folder, journal):
            if path.read_bytes() != (staging.path / path.name).read_bytes():
                self._keep_copy(
                    path, " The new tables take over only added columns and exclusions, from photos.csv."
                )
        for name in _SUMMARIES:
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
        overview, tables = Overview(self.classes), self._tables
        smallest: dict[str, float | None] = dict.fromkeys(("smallest_lesion_px", "smallest_lesion_mm2"))
        own_columns = self.journal.note("own_columns") or []
        with ExitStack() as stack:
            writers = {}
            for name, table in tables.items():
                file = self.folder.publishing.table_path(name).open("w", encoding="utf-8", newline="")
                writers[name] = csv.writer(stack.enter_context(file), lineterminator="\n")
                writers[name].writerow(table.header_cells() + own_columns * (name == "photos"))
            for measured, receipt in self.journal.measurements():
                own = self.journal.own_cells(measured.photo.photo) if own_columns else {}
                writers["photos"].writerow(
                    [*tables["photos"].cells(measured.photo), *map(own.get, own_columns)]
                )
                writers["leaves"].writerows(map(tables["leaves"].cells, measured.leaves))
                writers["lesions"].writerows(map(tables["lesions"].cells, measured.lesions))
                overview.add(measured.photo, brief_leaves(measured))
                for key, so_far in smallest.items():
                    if (size := getattr(receipt, key)) is not None:
                        smallest[key] = max(size, so_far or 0)
        return overview, smallest

    def _keep_mask_if_edited(self, name: str) -> None:
        """As by painting on it in an image editor."""
        before = None if name in self._replaced else self.journal.receipt(name)
        self._replaced.add(name)
        if (
            before
            and before.pictures
            and self.folder.picture_size(MASKS, name) not in (None, 0, before.pictures.get(MASKS))
        ):
            self._keep_copy(Path(self.folder.picture_path(MASKS, name)))

    def _keep_copy(self, path: Path, remark: str = "") -> None:
        copy = path.with_name(name_for_copy(path)).relative_to(self.folder.path).as_posix()
        write_bytes(self.folder.publishing.path / copy, path.read_bytes())
        self._plan(copy, self.folder.publishing)
        self.notes.append(f"{path.name} was edited, and is kept as {copy}.{remark}")

    def _plan(self, name: str, staged_in: ResultsFolder) -> None:
        self.journal.plan_move(name, f"{staged_in.path.name}/{name}")

    def _drop_pictures(self, name: str, kept: Mapping[str, int]) -> None:
        if before := self.journal.receipt(name):
            for kind in before.pictures.keys() - kept.keys():
                self.journal.plan_move(picture_name(kind, name), None)


def _check_not_locked(path: Path) -> None:
    try:
        with suppress(FileNotFoundError):
            path.replace(
                path
            )  # this changes nothing, and Windows refuses it while a spreadsheet has the file
    except PermissionError:
        raise LeafgaugeError(
            f"{path} is open in another program, so the results are as they were. Close it; the same "
            "command then carries on."
        ) from None


def _move_into_place(folder: ResultsFolder, journal: Journal) -> None:
    """Harmless to repeat."""
    for target, source in journal.moves():
        path = folder.path / target
        if source is None:
            with suppress(OSError):
                path.unlink()
                for emptied in path.parents[: target.count("/")]:
                    emptied.rmdir()
        elif os.path.lexists(staged := folder.path / source):
            if not os.path.isdir(path.parent):  # noqa: PTH112
                path.parent.mkdir(parents=True)
            try:
                staged.replace(path)
            except OSError as error:
                if error.errno != errno.EXDEV:  # `masks` may be a link to another disk
                    raise
                shutil.move(staged, path)
    journal.forget_moves()
    shutil.rmtree(folder.publishing.path)
