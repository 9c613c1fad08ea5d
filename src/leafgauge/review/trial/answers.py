"""What the trial page is told of one of its parts, and the files that it can download."""

import io
import os
import tempfile
import threading
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from leafgauge.core.errors import LeafgaugeError
from leafgauge.photos.names import as_text
from leafgauge.results.folder import REPORT_FILE
from leafgauge.review.downloads.one_file import one_file
from leafgauge.review.serving.page_words import in_page_words
from leafgauge.review.trial.agreement import Agreement
from leafgauge.review.trial.diagrams import Diagrams
from leafgauge.review.trial.part import Outcome, Part
from leafgauge.review.trial.ranking import Ranking
from leafgauge.trials.advice import Choice, advice_in

PARTS: dict[str, type[Part]] = {part.name: part for part in (Ranking, Agreement, Diagrams)}

_DRAWING = threading.Lock()  # Matplotlib's style is the whole process's.


def answer(part: Part) -> dict[str, Any]:
    """The form's state, and either the report or the `problem`, with the `choices` that would settle it."""
    report = problem = None
    choices: Iterable[Choice] = ()
    try:
        if outcome := _outcome(part):
            choices = [choice for note in outcome.notes for choice in advice_in(note).choices]
            with _DRAWING:
                report = outcome.report().as_fragment()
    except LeafgaugeError as error:
        problem, choices = _for_the_page(part, advice_in(error).problem), advice_in(error).choices
    return {
        "table": part.table and part.table.name,
        "second_table": part.second_table and part.second_table.name,
        "has_photos": part.stored is not None,
        "chosen": part.chosen,
        "offers": part.offers,
        "report": report and as_text(report),
        "problem": problem,
        "choices": [choice._asdict() for choice in choices],
    }


def download(part: Part, suffix: str) -> bytes | None:
    """The report as `.html`, all that the command writes as `.zip`, or one of the part's own files."""
    if not (outcome := _outcome(part)):
        return None
    with _DRAWING:
        if suffix in outcome.files:
            return outcome.files[suffix]()
        if suffix not in (".html", ".zip"):
            return None
        report = outcome.report()
        page = one_file(report, [photo.name for photo in report.photos], part.session)
        return page if suffix == ".html" else _zipped(outcome, page)


def _outcome(part: Part) -> Outcome | None:
    with part.session.tables.updating:  # No table may be replaced while the tables are read.
        part.settle()
        return part.outcome() if part.is_ready else None


def _zipped(outcome: Outcome, report: bytes) -> bytes:
    """Zip the outcome's files. Its report embeds the photos, since the results are not in the archive."""
    content = io.BytesIO()
    with (
        tempfile.TemporaryDirectory() as temporary,
        zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        outcome.write(folder := Path(temporary))
        (folder / REPORT_FILE).write_bytes(report)
        for path in sorted(folder.rglob("[!.]*.*")):
            archive.write(path, path.relative_to(folder))
    return content.getvalue()


def _for_the_page(part: Part, message: str) -> str:
    """Files are named as the user knows them, and not by where the project keeps them."""
    out = part.session.out
    names = {str(table): table.name for table in (part.table, part.second_table) if table}
    for path, name in (names | {f"{out}{os.sep}": "", str(out): "this project"}).items():
        message = message.replace(path, name)
    return as_text(in_page_words(message.replace("this", "This", message.startswith("this project"))))
