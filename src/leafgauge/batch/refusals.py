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
from leafgauge.results.folder import RUN_FILE, ResultsFolder
from leafgauge.results.journal import Journal

Record = Mapping[str, Any]


def check_same_work(
    folder: ResultsFolder, journal: Journal, matches: Matches, earlier: Record | None, run: Record
) -> None:
    """Refuse to replace the results of another model or other photos, which needs --overwrite."""
    shared = list(filter(None, map(matches.result_of, matches.earlier)))
    has_results = any(place.name not in matches.failed for place in journal.locations())
    if earlier is None:
        if not ((folder.path / RUN_FILE).exists() or journal.value("tables")):
            return
        holds = f"results whose {RUN_FILE} can't be read"
    elif earlier["model"]["hash"] != run["model"]["hash"]:
        name = earlier["model"]["name"]
        which = "version of the model" if name == run["model"]["name"] else "model"
        holds = f"the results of another {which} ({name})"
    elif earlier.get("inputs") != run["inputs"] and has_results and not any(map(journal.digest, shared)):
        # A name alone, which may be all that a rebuilt journal has, does not show that a photo is the same.
        holds = "the results of what may be other photos" if shared else "the results of other photos"
    else:
        return
    raise LeafgaugeError(
        f"{folder.path} holds {holds}. Choose another output folder, or replace them with --overwrite, "
        "which keeps their reviews."
    )


def check_no_result_goes(folder: ResultsFolder, matches: Matches) -> None:
    """Refuse to drop the results of photos that were replaced or not given, which needs --prune."""
    if names := matches.replaced or matches.left_out:
        why = "has changed or been replaced" if matches.replaced else "is still there but was not given"
        raise LeafgaugeError(
            f"{folder.path} holds the results of {count_of(len(names), 'photo')} that this run would lose "
            f"(first: {names[0]}, which {why}). Choose another output folder, or drop those results with "
            "--prune."
        )


def check_missing_fit(folder: ResultsFolder, matches: Matches, earlier: Record | None, run: Record) -> None:
    names = [name for name in matches.missing if name not in matches.failed]
    if names and not (earlier and earlier["classes"] == run["classes"]):
        raise LeafgaugeError(
            f"{folder.path} holds the results of {count_of(len(names), 'missing photo')} (first: "
            f"{names[0]}), which don't fit this model's classes. Bring the photos back, choose "
            "another output folder, or drop those results with --prune."
        )


def check_names_free(
    folder: ResultsFolder, journal: Journal, matches: Matches, sources: Sequence[PhotoSource]
) -> None:
    """Refuse a new photo whose pictures would replace a file of the user's."""
    if not journal.value("tables"):
        return
    freed = {on_disk(name) for name in (*matches.renamed, *matches.replaced)}
    for name in (source.name for source in sources):
        if journal.location(name) is None and on_disk(name) not in freed:
            for kind in folder.picture_sizes(name):
                raise foreign_file_error(Path(folder.picture_path(kind, name)))
