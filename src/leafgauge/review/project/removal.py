"""Taking photos out of a project. No photo and no correction is deleted."""

from collections.abc import Collection
from pathlib import Path

from leafgauge.core.errors import LeafgaugeError
from leafgauge.results.change import amending, writing
from leafgauge.results.corrections import Corrections
from leafgauge.results.folder import ResultsFolder
from leafgauge.results.stored import StoredRun
from leafgauge.review.project.project_photos import ProjectPhotos

_WAIT_S = 10


def remove_photos(out: Path, photos: ProjectPhotos, names: Collection[str]) -> None:
    """A dropped photo goes with its results. A missing or changed one loses its earlier results.

    One that lies elsewhere would be found again by the next run, so it is excluded instead.
    """
    states = {photo.name: photo.state for photo in photos.listed()}
    if unknown := set(names) - states.keys():
        raise LeafgaugeError(f"This project has no photo named {min(unknown)}. Reload the page.")
    outdated = {name for name in names if states[name] in ("missing", "changed")}
    present, uploads = set(names) - outdated, photos.uploads()
    files = {source.name: source.path for source in photos.sources() if source.path}
    copies = {files[name] for name in present & files.keys()} if uploads else set()
    if page := next((name for name in files if files[name] in copies and name not in present), None):
        raise LeafgaugeError(f"{page} is another page of the same file. Remove all of its pages, or none.")

    excluded = set() if uploads else present & files.keys()
    if dropped := set(names) - excluded:
        still_missing = sum(state == "missing" and name not in dropped for name, state in states.items())
        _drop_results(ResultsFolder(out), dropped, still_missing)
    if uploads:
        uploads.remove(copies)
    for name in excluded:
        Corrections(out).exclude(name)


def _drop_results(folder: ResultsFolder, names: set[str], still_missing: int) -> None:
    with writing(folder, _WAIT_S):
        record = folder.read_run()
        if not (record and record.get("finished")):
            return
        with StoredRun(folder.path).journal() as journal:
            infos = {name: info for name in names if (info := journal.info(name))}
        if not infos:
            return
        outdated = sum(bool(info.pictures) and not info.settings for info in infos.values())
        counts = {
            "missing_photos": still_missing,
            "outdated_photos": max(0, record.get("outdated_photos", 0) - outdated),
        }
        with amending(folder, record | counts) as change:
            for name in infos:
                change.drop(name)
            change.journal.set_locations(
                [each for each in change.journal.locations() if each.name not in names]
            )
