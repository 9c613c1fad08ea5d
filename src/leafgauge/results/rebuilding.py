"""A journal for a folder that has none of today's: one of 0.3.0, or a copy without its hidden files."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby
from operator import attrgetter
from typing import Any

from leafgauge.core.classes import Classes
from leafgauge.measuring.rows import Measurement
from leafgauge.photos.fingerprints import of_page
from leafgauge.results.corrections import Corrections
from leafgauge.results.folder import ResultsFolder, classes_of
from leafgauge.results.journal import (
    FORMAT,
    STALE_REVISION,
    DamagedJournalError,
    Entry,
    Journal,
    PhotoInfo,
    open_journal,
    photo_row,
)
from leafgauge.results.locations import Location
from leafgauge.results.tables import ROW_TYPES, Table, header_of

_PHOTO = attrgetter("photo")


def rebuilt_journal(
    folder: ResultsFolder, record: Mapping[str, Any] | None, *, repair: bool = False
) -> Journal | None:
    """Return None if the folder's journal has today's format. With `repair`, a damaged one is rebuilt."""
    if folder.journal_path.exists():
        try:
            with open_journal(folder.journal_path, check=repair) as journal:
                if journal.format == FORMAT:
                    return None
                if record:
                    return _from_format_1(journal, folder, classes_of(record))
        except DamagedJournalError:
            if not repair:
                raise
    return _from_tables(folder, record) if record and record.get("finished") else Journal.in_memory()


def _from_tables(folder: ResultsFolder, record: Mapping[str, Any]) -> Journal:
    """The tables tell neither where the photos are, nor the model's rows for a corrected one."""
    journal, classes, states = Journal.in_memory(), classes_of(record), Corrections(folder.path).states()
    photos, *parts = (Table(name, classes).read(folder.table_path(name)) for name in ROW_TYPES)
    rows = {row.photo: row for row in photos}
    leaves, lesions = (
        {name: tuple(group) for name, group in groupby(sorted(part, key=_PHOTO), _PHOTO)} for part in parts
    )
    checksums = folder.checksums()
    for name, row in rows.items():
        state = states.get(name)
        digest = checksums.get(name, state.digest if state else None)
        info = PhotoInfo(digest=digest, pictures=folder.picture_sizes(name))
        if state is None and row.review not in ("accepted", "corrected"):
            row = replace(row, review="")  # An exclusion that was typed in is imported with the other edits.
        revision = state.revision if state and state.review == row.review else STALE_REVISION
        entry = Entry.of(Measurement(row, leaves.get(name, ()), lesions.get(name, ())), info)
        journal.put(entry._replace(revision=revision if row.review else None))
    journal.set_locations(map(Location, rows))
    journal.set_values(tables=record.get("tables"), columns=Table("photos", classes).columns)
    return journal


def _from_format_1(old: Journal, folder: ResultsFolder, classes: Classes) -> Journal:
    """The journal of 0.3.0 kept each photo's lines of the CSV files."""
    journal, columns = Journal.in_memory(), old.value("columns")
    tables = {name: Table(name, classes) for name in ROW_TYPES}
    written = {name: hashlib.sha256(header_of(header).encode()) for name, header in (columns or {}).items()}

    def measured(row: str, leaves: str, lesions: str) -> Measurement:
        return Measurement(
            photo_row(row.encode()),
            tuple(tables["leaves"].parse(leaves, columns["leaves"])),
            tuple(tables["lesions"].parse(lesions, columns["lesions"])),
        )

    query = """SELECT name, page, stamp, digest, smallest_px, smallest_mm2, revision, model_entry, row,
        photos, leaves, lesions FROM places CROSS JOIN entries USING (name) ORDER BY position"""
    for name, page, stamp, digest, px, mm2, revision, by_model, row, *lines in old.run(query):
        info = PhotoInfo(stamp, digest and of_page(digest, page), None, folder.picture_sizes(name), px, mm2)
        entry = Entry.of(measured(row, *lines[1:]), info)._replace(revision=revision)
        if by_model:
            row, _, _, leaves, lesions = json.loads(by_model)
            entry = entry._replace(model_rows=Entry.of(measured(row, leaves, lesions), info).rows)
        journal.put(entry)
        for table, text in zip(ROW_TYPES, lines, strict=True):
            written[table].update(text.encode())
    journal.set_locations(old.locations())
    journal.set_values(
        inputs=old.value("inputs"),
        model=old.value("model"),
        columns=columns and columns["photos"],
        tables={name: digest.hexdigest() for name, digest in written.items()},
        is_behind=not old.value("published"),
    )
    return journal
