"""Joining a run's staged work with the finished results that it keeps."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from leafgauge.batch.job import PhotoJob
from leafgauge.batch.matching import Matches
from leafgauge.batch.update import follow_reviews, with_remark
from leafgauge.core.errors import PhotoError
from leafgauge.core.words import count_of
from leafgauge.photos.source import PhotoSource
from leafgauge.results.change import Change
from leafgauge.results.corrections import Corrections
from leafgauge.results.corrections.following import follow_photos
from leafgauge.results.folder import OVERLAYS
from leafgauge.results.journal import Entry, measurement_of, photo_row
from leafgauge.results.places import Place

_OUTDATED = "Measured with an earlier model, version or options, since it could not be measured again."


@dataclass
class Merge:
    change: Change
    job: PhotoJob
    sources: Sequence[PhotoSource]
    matches: Matches
    failures_replace_results: bool
    _outdated: int = 0

    def make(self) -> None:
        change, journal, matches = self.change, self.change.journal, self.matches
        self._drop_results()
        measured = self._take_staged()
        self._keep_missing()
        journal.set_places(self._places(list(journal.places()) if matches.missing else []))
        arrived = (source.name for source in self.sources if source.name not in matches.unchanged)
        follow_photos(Corrections(change.folder.path), journal.digest, arrived, matches.renamed)
        follow_reviews(change, self._source, just_measured=measured, withholding=True)

    def _drop_results(self) -> None:
        """A renamed photo is measured again, and takes the user's own cells with it."""
        journal, matches = self.change.journal, self.matches
        own_cells = {new: journal.own_cells(old) for old, new in matches.renamed.items()}
        for name in (*matches.renamed, *matches.replaced, *matches.left_out):
            self.change.drop(name)
        for name, cells in own_cells.items():
            journal.set_own_cells(name, cells)
        if dropped := len(matches.replaced) + len(matches.left_out):
            self.change.notes.append(
                f"Dropped the earlier results of {count_of(dropped, 'photo')}, as asked."
            )

    def _take_staged(self) -> set[str]:
        change, journal = self.change, self.change.journal
        taken, failures = set(), []
        for name in (source.name for source in self.sources):
            has_result, entry = name in self.matches.unchanged, journal.entry(name, "staged")
            journal.forget_staged(name)  # so that the file's room is used again
            if entry and (entry.receipt.pictures or self.failures_replace_results or not has_result):
                change.put(entry, change.folder.measuring)
                taken.add(name)
            elif entry:
                failures.append(photo_row(entry.row).message)
                self._mark_if_outdated(name)
            elif has_result:
                self._refresh(name)
        journal.forget_staged()
        if failures:
            change.notes.append(
                f"Kept the earlier results of {count_of(len(failures), 'photo')} that could not be measured "
                f"again. {failures[0]}"
            )
        return taken

    def _refresh(self, name: str) -> None:
        """For a photo that needed no measuring."""
        restamped, receipt = self.matches.restamped, self.change.journal.receipt(name)
        assert receipt
        pictures = {
            kind: size
            for kind, size in receipt.pictures.items()
            if kind != OVERLAYS or self.job.options.overlays
        }
        fresh = replace(receipt, stamp=restamped.get(name, receipt.stamp), pictures=pictures)
        if fresh != receipt and (entry := self.change.journal.entry(name)):
            self.change.put(entry._replace(receipt=fresh))

    def _keep_missing(self) -> None:
        missing, outdated = self.matches.missing, sum(map(self._mark_if_outdated, self.matches.missing))
        counts = {"missing_photos": len(missing), "outdated_photos": self._outdated}
        self.change.record = {**self.change.record, **counts}
        if missing:
            older = f", {outdated:,} of them from an earlier model, version or options" if outdated else ""
            self.change.notes.append(
                f"Kept the results of {count_of(len(missing), 'missing photo')} (first: {missing[0]})"
                f"{older}. --prune drops them."
            )

    def _mark_if_outdated(self, name: str) -> bool:
        entry = self.change.journal.entry(name)
        if entry is None or entry.receipt.settings == self.job.settings:
            return False
        # Without its settings, it is measured again as soon as it can be, and so loses the remark.
        marked = Entry.of(
            with_remark(measurement_of(entry.rows), _OUTDATED), replace(entry.receipt, settings=None)
        )
        self.change.put(marked._replace(revision=entry.revision, model_rows=entry.model_rows))
        self._outdated += 1
        return True

    def _places(self, earlier: Sequence[Place]) -> Iterator[Place]:
        """A missing photo keeps its position, after the last photo before it that is still there."""
        home, missing, last = os.path.realpath(self.change.folder.path), set(self.matches.missing), None
        after: dict[str | None, list[Place]] = {}
        for place in earlier:
            if place.name in missing:
                after.setdefault(last, []).append(place)
            elif place.name in self.matches.unchanged:
                last = place.name
        yield from after.get(None, ())
        for source in self.sources:
            if source.name not in missing:
                yield Place.of(source, home)
                yield from after.get(source.name, ())

    @cached_property
    def _sources_by_name(self) -> dict[str, PhotoSource]:
        return {source.name: source for source in self.sources}

    def _source(self, name: str) -> PhotoSource:
        if name not in self._sources_by_name:
            raise PhotoError(f"{name} is missing.")
        return self._sources_by_name[name]
