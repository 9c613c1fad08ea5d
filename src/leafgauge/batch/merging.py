"""Joining a run's staged work with the finished results that it keeps."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from leafgauge.batch.job import PhotoJob
from leafgauge.batch.matching import Matches
from leafgauge.batch.update import apply_reviews
from leafgauge.core.words import count_of
from leafgauge.photos.source import PhotoSource
from leafgauge.results.change import Change
from leafgauge.results.corrections import Corrections
from leafgauge.results.corrections.following import follow_photos
from leafgauge.results.folder import OVERLAYS
from leafgauge.results.journal import Entry
from leafgauge.results.locations import Location

_OUTDATED = "Measured with an earlier model, version or options, since it could not be measured again."


def merge(change: Change, job: PhotoJob, sources: Sequence[PhotoSource], matches: Matches) -> None:
    journal, renamed, missing = change.journal, matches.renamed, set(matches.missing)
    dropped, given = [*matches.replaced, *matches.left_out], {source.name: source for source in sources}
    user_cells = {new: change.user_cells[old] for old, new in renamed.items() if old in change.user_cells}
    for name in (*renamed, *dropped):
        change.drop(name)
    change.user_cells |= user_cells
    journal.set_locations(list(_locations(change, sources, matches)))

    outdated = set()
    for name in (location.name for location in journal.locations()):
        # What an interrupted run staged under a missing photo's name may be another photo, so it is not used.
        if staged := journal.entry(name, "staged") if name in given else None:
            journal.delete(name, "staged")  # SQLite then uses that room again, and the file does not double.
            change.put(staged, change.folder.measuring)
        entry = before = staged or journal.entry(name)
        assert entry
        if entry.info.pictures and entry.info.settings != job.settings:
            # Without its settings, it is measured again as soon as it can be, and so loses the remark.
            entry = _with_info(entry.changed(lambda rows: rows.with_remark(_OUTDATED)), settings=None)
            outdated.add(name)
        elif not (job.options.overlays or name in missing):
            pictures = {kind: size for kind, size in entry.info.pictures.items() if kind != OVERLAYS}
            entry = _with_info(entry, pictures=pictures)
        if name in matches.stamps and entry.info.digest:
            entry = _with_info(entry, stamp=matches.stamps[name])
        if entry != before:
            change.put(entry)
    journal.clear("staged")

    unchanged = matches.unchanged
    arrived = (name for name in given if name not in unchanged)
    follow_photos(Corrections(change.folder.path), journal.digest, arrived, renamed)
    apply_reviews(change, given.get, mark_failures=True)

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


def _with_info(entry: Entry, **facts: Any) -> Entry:
    return entry._replace(info=replace(entry.info, **facts))


def _locations(change: Change, sources: Sequence[PhotoSource], matches: Matches) -> Iterator[Location]:
    """A missing photo keeps its position, after the last photo before it that is still there."""
    root, missing, last = os.path.realpath(change.folder.path), set(matches.missing), None
    after: dict[str | None, list[Location]] = {}
    for location in change.journal.locations():
        if location.name in missing:
            after.setdefault(last, []).append(location)
        elif matches.earlier.get(location.name) == location.name:
            last = location.name
    yield from after.get(None, ())
    for source in sources:
        if source.name not in missing:
            yield Location.of(source, root)
            yield from after.get(source.name, ())
