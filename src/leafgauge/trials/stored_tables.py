"""The files of a results folder, also after a spreadsheet or a script has written them."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from leafgauge.core.errors import LeafgaugeError
from leafgauge.results.folder import RUN_FILE, ResultsFolder
from leafgauge.results.methods import measuring_paragraph
from leafgauge.results.stored import StoredRun
from leafgauge.trials.tables.reader import options_named, read_table
from leafgauge.trials.tables.table import Table


def results_table(folder: Path, name: str, columns: Collection[str] | None, encoding: str | None) -> Table:
    path = folder / f"{name}.csv"
    if not path.is_file():
        raise LeafgaugeError(
            f"{folder} has no {path.name}. Give a folder that 'leafgauge measure' has written."
        )
    with options_named("results"):
        return read_table(path, ["photo"], only=columns, encoding=encoding)


def run_record(folder: Path) -> dict[str, Any]:
    """Empty where the folder has none."""
    path = folder / RUN_FILE
    try:
        record = ResultsFolder(folder).read_json()
    except ValueError:
        raise LeafgaugeError(
            f"{path} is damaged. Measure again, or delete it to use the tables alone."
        ) from None
    if record.get("finished") is False:
        raise LeafgaugeError(f"The run in {folder} is not finished. Run its measure command again.")
    if _awaits_review(folder):
        raise LeafgaugeError(
            f"The tables in {folder} lack its latest corrections. If 'leafgauge review' is open, wait a "
            "moment. Otherwise run its measure command again."
        )
    return record


def _awaits_review(folder: Path) -> bool:
    """As after a review that was killed, when an excluded photo would still count."""
    files = ResultsFolder(folder)
    return bool(files.journal_path.exists() and files.read_run() and StoredRun(folder).is_behind())


def measuring_sentences(record: dict[str, Any]) -> str:
    try:
        return measuring_paragraph(record)
    except (KeyError, TypeError, AttributeError, ValueError):  # none, or a script's own
        return "[The results do not record the model and the settings of measuring: add them here.]"


def caveat_of(record: dict[str, Any]) -> str:
    model = record.get("model")
    return str(model.get("caveat") or "") if isinstance(model, dict) else ""
