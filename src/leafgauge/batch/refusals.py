"""The runs that would cost a folder some of its results, unasked. They are refused before they start."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from leafgauge.batch.matching import Matches
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.folders import foreign_file_error
from leafgauge.core.words import count_of
from leafgauge.photos.names import on_disk
from leafgauge.photos.source import PhotoSource
from leafgauge.results.folder import PICTURES, RUN_FILE, ResultsFolder
from leafgauge.results.journal import Journal

Record = Mapping[str, Any]


def check_same_work(
    folder: ResultsFolder, journal: Journal, matches: Matches, earlier: Record | None, run: Record
) -> None:
    """What --overwrite allows."""
    if earlier is None:
        if not ((folder.path / RUN_FILE).exists() or journal.note("tables")):
            return
        holds = f"results whose {RUN_FILE} can't be read"
    elif earlier["model"]["hash"] != run["model"]["hash"]:
        name = earlier["model"]["name"]
        which = "version of the model" if name == run["model"]["name"] else "model"
        holds = f"the results of another {which} ({name})"
    elif earlier.get("inputs") != run["inputs"] and _holds_only_others(journal, matches):
        holds = "the results of other photos"
    else:
        return
    raise LeafgaugeError(
        f"{folder.path} holds {holds}. Choose another output folder, or replace them with --overwrite, "
        "which keeps their reviews."
    )


def check_no_result_goes(folder: ResultsFolder, matches: Matches) -> None:
    """What --prune allows."""
    if names := matches.replaced or matches.left_out:
        why = "whose names now belong to different ones" if matches.replaced else "which were not given"
        raise LeafgaugeError(
            f"{folder.path} holds the results of other photos, {why} ({len(names):,}; first: {names[0]}). "
            "Choose another output folder, or drop those results with --prune."
        )


def _holds_only_others(journal: Journal, matches: Matches) -> bool:
    """A name alone, which is all that a rebuilt journal has, does not show that a photo is the same."""
    has_results = matches.is_same_work or matches.missing or matches.replaced or matches.left_out
    return bool(has_results) and not (matches.renamed or any(map(journal.digest, matches.unchanged)))


def check_results_survive(
    folder: ResultsFolder,
    journal: Journal,
    matches: Matches,
    sources: Sequence[PhotoSource],
    earlier: Record | None,
    run: Record,
) -> None:
    """What even --overwrite does not allow."""
    if matches.missing and not (earlier and earlier["classes"] == run["classes"]):
        raise LeafgaugeError(
            f"{folder.path} holds the results of {count_of(len(matches.missing), 'missing photo')} (first: "
            f"{matches.missing[0]}), which don't fit this model's classes. Bring the photos back, choose "
            "another output folder, or drop those results with --prune."
        )
    kinds = [kind for kind in PICTURES if (folder.path / kind).exists()]
    freed = {on_disk(name) for name in (*matches.renamed, *matches.replaced)}
    for name in (source.name for source in sources) if kinds and journal.note("tables") else ():
        if journal.place(name) is None and on_disk(name) not in freed:
            for kind in kinds:
                if folder.picture_size(kind, name) is not None:
                    raise foreign_file_error(Path(folder.picture_path(kind, name)))
