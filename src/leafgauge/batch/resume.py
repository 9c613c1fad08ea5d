"""Starting a run in a folder that may hold an earlier one: what is kept, and what is left to do."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from leafgauge.batch.record import deciding_settings
from leafgauge.batch.renaming import carry_reviews
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.folders import foreign_file_error
from leafgauge.photos.names import on_disk
from leafgauge.photos.source import PhotoSource
from leafgauge.results.entries import columns_of
from leafgauge.results.fingerprints import fingerprint
from leafgauge.results.folder import MASKS, OVERLAYS, PICTURES, RUN_FILE, ResultsFolder, classes_of
from leafgauge.results.journal import UNSETTLED, DamagedJournalError, Journal, Place, open_journal
from leafgauge.results.places import path_at, place_of


def check_same_work(
    folder: ResultsFolder, run: Mapping[str, Any], sources: Sequence[PhotoSource], *, overwrite: bool
) -> None:
    """Refuse to replace other results unless asked to, and those of a newer leafgauge even then."""
    earlier = folder.read_run()
    if overwrite or not folder.has_run:
        return
    if earlier is None:
        holds = f"results whose {RUN_FILE} can't be read"
    elif earlier["model"]["hash"] != run["model"]["hash"]:
        name = earlier["model"]["name"]
        which = "version of the model" if name == run["model"]["name"] else "model"
        holds = f"the results of another {which} ({name})"
    elif earlier.get("inputs") != run["inputs"] and not _covers_earlier_photos(folder, sources):
        holds = "the results of other photos"
    else:
        return
    raise LeafgaugeError(
        f"{folder.path} holds {holds}. Choose another output folder, or replace them with --overwrite, "
        "which keeps their reviews."
    )


def _covers_earlier_photos(folder: ResultsFolder, sources: Sequence[PhotoSource]) -> bool:
    """Other paths may still be the same work: `*.jpg` names more files today, or the photos have moved."""
    if not folder.journal_path.exists():
        return False
    home, kept = os.path.realpath(folder.path), set()
    with open_journal(folder.journal_path) as journal:
        for source in sources:
            earlier, receipt = journal.place(source.name), journal.receipt(source.name)
            digest = receipt and receipt.fingerprint.digest
            is_in_place = earlier and earlier.place and earlier == Place.of(source, home)
            if is_in_place or (digest and digest == fingerprint(source).digest):
                kept.add(source.name)
        for name, place, _ in journal.places():
            receipt = None if name in kept else journal.receipt(name)
            if receipt and receipt.mask_bytes and not (place and _was_deleted(path_at(place, home))):
                return False
    return bool(kept)


def _was_deleted(path: Path) -> bool:
    return path.parent.is_dir() and not path.exists()


def discard_damaged_journal(folder: ResultsFolder) -> None:
    """It holds nothing that measuring again doesn't bring back."""
    if folder.journal_path.exists():
        try:
            with open_journal(folder.journal_path) as journal:
                journal.check()
        except DamagedJournalError:
            for suffix in ("-wal", "-shm", "-journal", ""):
                Path(f"{folder.journal_path}{suffix}").unlink(missing_ok=True)


def start_run(
    folder: ResultsFolder,
    journal: Journal,
    run: Mapping[str, Any],
    sources: Sequence[PhotoSource],
    inputs: Sequence[Any],
    kinds: Sequence[str],
) -> list[PhotoSource]:
    """Clear out what is stale, and return the photos to measure. `kinds` are the pictures that each needs."""
    home, had_run = os.path.realpath(folder.path), folder.has_run
    notes = {"settings": deciding_settings(run), "columns": columns_of(classes_of(run))}
    afresh = any(journal.note(key) != value for key, value in notes.items())
    gone = _gone(journal, sources)
    if journal.note("settings"):
        _check_nothing_in_the_way(folder, journal, sources, gone)

    folder.withdraw_summaries()
    carry_reviews(folder, journal, sources, gone)
    if afresh:
        journal.forget_all()
    folder.start(run, afresh=afresh)
    for name in gone:
        folder.remove_pictures(name)
    unsettled = {name for name, revision in journal.revisions().items() if revision == UNSETTLED}
    drops_overlays = OVERLAYS not in kinds and (folder.path / OVERLAYS).exists()
    undone = []
    with journal.together():
        for source in sources:
            if afresh or source.name in unsettled or not _is_done(folder, journal, source, kinds):
                undone.append(source)
                if had_run:
                    journal.forget(source.name)
                    folder.remove_pictures(source.name)
            elif drops_overlays:
                folder.remove_pictures(source.name, [OVERLAYS])
        journal.set_places(Place.of(source, home) for source in sources)
        given = [place_of(os.path.realpath(path), home) for path in inputs if isinstance(path, Path)]
        journal.set_notes(**notes, inputs=[os.fsdecode(place) for place in given], published=False)
    return undone


def _gone(journal: Journal, sources: Sequence[PhotoSource]) -> list[str]:
    names = {source.name for source in sources} if journal.note("columns") else set()
    return [place.name for place in journal.places() if place.name not in names]


def _check_nothing_in_the_way(
    folder: ResultsFolder, journal: Journal, sources: Sequence[PhotoSource], gone: Sequence[str]
) -> None:
    """A picture that is there already for a photo that is new to the folder is the user's."""
    freed = {on_disk(name) for name in gone}
    for source in sources:
        if journal.place(source.name) is None and on_disk(source.name) not in freed:
            for kind in PICTURES:
                if folder.picture_size(kind, source.name) is not None:
                    raise foreign_file_error(Path(folder.picture_path(kind, source.name)))


def _is_done(folder: ResultsFolder, journal: Journal, source: PhotoSource, kinds: Sequence[str]) -> bool:
    """A photo that failed is tried again: it may have been locked, or memory short."""
    receipt = journal.receipt(source.name)
    if receipt is None or not receipt.mask_bytes:
        return False
    has_all = all(folder.picture_size(kind, source.name) for kind in kinds if kind != MASKS)
    if (
        not has_all or folder.mask_bytes(source.name) != receipt.mask_bytes
    ):  # deleted, or cut short by a power cut
        return False
    seen = fingerprint(source, receipt.fingerprint)
    if seen.digest != receipt.fingerprint.digest:
        return False
    if seen != receipt.fingerprint:
        journal.restamp(source.name, seen.stamp)
    return True
