"""The files of a results folder, also after a spreadsheet or a script has written them."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from leafgauge.core.errors import LeafgaugeError
from leafgauge.reports.methods import measuring_paragraph, plain_caveat
from leafgauge.results.folder import RUN_FILE, ResultsFolder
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
    """Whether the tables lag behind a review that was killed, so that an excluded photo still counts."""
    files = ResultsFolder(folder)
    return bool(files.journal_path.exists() and files.read_run() and StoredRun(folder).is_behind())


def photo_contents(folder: Path, names: np.ndarray) -> np.ndarray:
    """Each photo's file digest and page. None without the hidden journal, which alone has them."""
    contents, files = {}, ResultsFolder(folder)
    if files.journal_path.exists() and files.read_run():
        with StoredRun(folder).journal() as journal:
            for location in journal.locations():
                if digest := journal.digest(location.name):
                    contents[location.name] = f"{digest} {location.page}"
    return np.array([contents.get(name) for name in names.tolist()], object)


def measuring_methods(records: dict[str, dict[str, Any]]) -> list[str]:
    """What holds for all the results folders once, and then what is each one's own."""
    said = {
        label: re.split(r"(?<=\.) (?=[A-Z])", measuring_sentences(each)) for label, each in records.items()
    }
    first = next(iter(said.values()), [])
    counts = ("Results are", "Left out", "On review", "In ")
    shared = [
        sentence
        for sentence in first
        if all(sentence in own for own in said.values())
        and not (len(said) > 1 and sentence.startswith(counts))
    ]
    own = {label: [each for each in sentences if each not in shared] for label, sentences in said.items()}
    return shared + [f"For {label}: {' '.join(sentences)}" for label, sentences in own.items() if sentences]


def measuring_sentences(record: dict[str, Any]) -> str:
    """These leave out the flags, since each analysis says for itself whether flagged photos count."""
    try:
        return measuring_paragraph(record | {"counted": record.get("counted", {}) | {"flagged_photos": 0}})
    # The record is missing, or a user's script wrote it.
    except (KeyError, TypeError, AttributeError, ValueError):
        return "[The results do not record the model and the settings of measuring: add them here.]"


def caveat_of(record: dict[str, Any]) -> str:
    model = record.get("model")
    return plain_caveat(str(model.get("caveat") or "")) if isinstance(model, dict) else ""
