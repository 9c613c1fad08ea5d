"""What the user has changed in the tables since they were written."""

import csv
import io
from collections.abc import Collection, Iterator
from itertools import count
from pathlib import Path

from leafgauge.core.files import file_digest
from leafgauge.core.spreadsheets import sniff_delimiter, unescape_cell
from leafgauge.results.corrections import Corrections
from leafgauge.results.corrections.following import set_aside
from leafgauge.results.folder import ResultsFolder
from leafgauge.results.journal import Journal, photo_row
from leafgauge.results.tables import ROW_TYPES


def edited_tables(folder: ResultsFolder, journal: Journal) -> list[Path]:
    written = journal.value("tables") or {}
    paths = {name: folder.table_path(name) for name in ROW_TYPES}
    return [path for name, path in paths.items() if path.is_file() and file_digest(path) != written.get(name)]


def name_for_copy(path: Path) -> str:
    names = (f"{path.stem}.edited-{number}{path.suffix}" for number in count(1))
    return next(name for name in names if not path.with_name(name).exists())


def import_edits(
    folder: ResultsFolder, journal: Journal, our_columns: Collection[str]
) -> dict[str, dict[str, str]]:
    """Apply each `excluded` written into photos.csv, and return each photo's cells in added columns."""
    corrections, ours = Corrections(folder.path), {*our_columns, *(journal.value("columns") or ())}
    user_cells, added = {}, None
    for cells in _records(folder.table_path("photos")):
        if (entry := journal.entry(unescape_cell(cells.get("photo", "")))) is None:
            continue
        if added := [column for column in cells if column and unescape_cell(column) not in ours]:
            user_cells[entry.name] = {column: cells[column] for column in added}
        is_excluded = cells.get("review", "").strip().casefold() == "excluded"
        if is_excluded and photo_row(entry.row).review != "excluded":
            state = corrections.state(entry.name)
            if state and state.digest not in (None, entry.info.digest):
                set_aside(corrections, entry.name, state)
            corrections.exclude(entry.name)
    if added is not None:
        journal.set_values(own_columns=added)
    return user_cells


def _records(path: Path) -> Iterator[dict[str, str]]:
    """A spreadsheet saves with its country's separator, and often in its system's encoding."""
    content = path.read_bytes()
    try:
        text = content.decode("utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
    except UnicodeDecodeError:
        text = content.decode("cp1252", "replace")
    try:
        separator = sniff_delimiter(text.splitlines()[:1], lambda cells: "photo" in cells) or ","
        yield from csv.DictReader(io.StringIO(text, newline=""), delimiter=separator, restval="")
    except csv.Error:  # The copy that is kept has the rest.
        return
