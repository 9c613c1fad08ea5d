"""From the journal to the tables, the report and `run.json`."""

import json
from contextlib import ExitStack
from typing import Any

from leafgauge.core.files import replacing
from leafgauge.results.entries import photo_row, tables_of
from leafgauge.results.folder import REPORT_FILE, ResultsFolder, classes_of
from leafgauge.results.journal import Journal
from leafgauge.results.overview import Overview
from leafgauge.results.report import write_report


def publish(folder: ResultsFolder, journal: Journal, run: dict[str, Any]) -> Overview:
    """No file gets its name until all are written, so a full disk leaves no mix of old and new."""
    classes = classes_of(run)
    overview = Overview(classes)
    for row, brief in journal.column("row", "brief"):
        overview.add(photo_row(row), json.loads(brief))
    run = run | {"finished": True} | overview.counts()
    with ExitStack() as files:
        for name, table in tables_of(classes).items():
            partial = files.enter_context(replacing(folder.table_path(name)))
            with partial.open("w", encoding="utf-8", newline="") as file:
                file.write(table.header())
                file.writelines(lines for (lines,) in journal.column(name))
        photos = (photo_row(row) for (row,) in journal.column("row"))
        write_report(folder.path / REPORT_FILE, run, classes, photos, overview)
    folder.write_run(run)
    journal.set_notes(published=True)
    return overview
