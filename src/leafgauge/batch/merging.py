"""Joining a run's staged work with the finished results that it keeps."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from leafgauge.batch.job import PhotoJob
from leafgauge.batch.matching import Matches
from leafgauge.batch.update import follow_reviews
from leafgauge.core.words import count_of
from leafgauge.photos.source import PhotoSource
from leafgauge.results.change import Change
from leafgauge.results.corrections import Corrections
from leafgauge.results.corrections.following import follow_photos
from leafgauge.results.folder import OVERLAYS
from leafgauge.results.journal import Entry
from leafgauge.results.places import Place

_OUTDATED = "Measured with an earlier model, version or options, since it could not be measured again."


def merge(change: Change, job: PhotoJob, sources: Sequence[PhotoSource], matches: Matches) -> None:
    journal, renamed, missing = change.journal, matches.renamed, set(matches.missing)
    dropped, given = [*matches.replaced, *matches.left_out], {source.name: source for source in sources}
    own_cells = {new: change.own_cells[old] for old, new in renamed.items() if old in change.own_cells}
    for name in (*renamed, *dropped):
        change.drop(name)
    change.own_cells |= own_cells
    journal.set_places(list(_places(change, sources, matches)))

    outdated = set()
    for name in (place.name for place in journal.places()):
        # What an interrupted run staged under a missing photo's name may be another photo.
        if staged := journal.entry(name, "staged") if name in given else None:
            journal.forget(name, "staged")  # The file's room is then used again.
            change.put(staged, change.folder.measuring)
        entry = before = staged or journal.entry(name)
        assert entry
        if entry.receipt.pictures and entry.receipt.settings != job.settings:
            # Without its settings, it is measured again as soon as it can be, and so loses the remark.
            entry = _noting(entry.changed(lambda rows: rows.with_remark(_OUTDATED)), settings=None)
            outdated.add(name)
        elif not (job.options.overlays or name in missing):
            pictures = {kind: size for kind, size in entry.receipt.pictures.items() if kind != OVERLAYS}
            entry = _noting(entry, pictures=pictures)
        if name in matches.stamps and entry.receipt.digest:
            entry = _noting(entry, stamp=matches.stamps[name])
        if entry != before:
            change.put(entry)
    journal.clear("staged")

    unchanged = matches.unchanged
    arrived = (name for name in given if name not in unchanged)
    follow_photos(Corrections(change.folder.path), journal.digest, arrived, renamed)
    follow_reviews(change, given.get, withholding=True)

    change.record = {**change.record, "missing_photos": len(missing), "outdated_photos": len(outdated)}
    if dropped:
        change.notes.append(f"Dropped the earlier results of {count_of(len(dropped), 'photo')}, as asked.")
    if missing:
        count = len(outdated & missing)
        older = f", {count:,} of them from an earlier model, version or options" if count else ""
        change.notes.append(
            f"Kept the results of {count_of(len(missing), 'missing photo')} (first: {matches.missing[0]})"
            f"{older}. --prune drops them."
        )


def _noting(entry: Entry, **facts: Any) -> Entry:
    return entry._replace(receipt=replace(entry.receipt, **facts))


def _places(change: Change, sources: Sequence[PhotoSource], matches: Matches) -> Iterator[Place]:
    """A missing photo keeps its position, after the last photo before it that is still there."""
    home, missing, last = os.path.realpath(change.folder.path), set(matches.missing), None
    after: dict[str | None, list[Place]] = {}
    for place in change.journal.places():
        if place.name in missing:
            after.setdefault(last, []).append(place)
        elif matches.earlier.get(place.name) == place.name:
            last = place.name
    yield from after.get(None, ())
    for source in sources:
        if source.name not in missing:
            yield Place.of(source, home)
            yield from after.get(source.name, ())
