"""A run into a results folder. Its work is staged, and joins the finished results only at the end."""

import hashlib
import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from leafgauge.batch.job import Outcome, PhotoJob, picture_kinds
from leafgauge.batch.matching import Matches, match
from leafgauge.batch.refusals import check_results_survive, check_same_work
from leafgauge.batch.update import check_reviews_are_there, follow_reviews, with_remark
from leafgauge.core.errors import PhotoError
from leafgauge.core.version import __version__
from leafgauge.core.words import count_of
from leafgauge.photos.names import as_text
from leafgauge.photos.source import PhotoSource
from leafgauge.results.change import Change, save_journal, writing
from leafgauge.results.corrections import Corrections
from leafgauge.results.corrections.following import follow_photos
from leafgauge.results.fingerprints import fingerprint
from leafgauge.results.folder import FORMAT, OVERLAYS, ResultsFolder
from leafgauge.results.journal import (
    DamagedJournalError,
    Entry,
    Journal,
    Receipt,
    measurement_of,
    open_journal,
    photo_row,
)
from leafgauge.results.places import Place, place_of
from leafgauge.results.results import Results
from leafgauge.results.stored import rebuilt_journal
from leafgauge.results.tables import EditedTableError

_WAIT_S = 1  # for a review that is just updating the tables
_OUTDATED = "Measured with an earlier model, version or options, since it could not be measured again."

Work = list[tuple[PhotoJob, Sequence[PhotoSource]]]


@dataclass
class SavedRun:
    folder: ResultsFolder
    job: PhotoJob
    inputs: Sequence[Path | np.ndarray | Image.Image]
    sources: Sequence[PhotoSource]
    overwrite: bool
    prune: bool

    def run(self, outcomes: Callable[[Work], Iterator[Outcome]], results: Results) -> None:
        folder = self.folder
        folder.check_free()  # before the lock, so that a refusal leaves not even the lock's file
        Corrections(folder.path).states()
        with writing(folder, _WAIT_S):
            earlier = folder.read_run()
            rebuilt = self._rebuilt_journal(earlier)
            if rebuilt:  # it is saved only once nothing is refused
                matches = self._checked_matches(rebuilt, earlier)
                save_journal(folder, rebuilt)
            with open_journal(folder.journal_path) as journal:
                if not rebuilt:
                    matches = self._checked_matches(journal, earlier)
                folder.claim()
                if not (earlier and earlier.get("finished")):
                    folder.write_run(self._record)
                    self._note_paths(journal)
                with journal.many_changes():
                    for outcome in outcomes(self._work(journal, matches)):
                        self._stage(journal, outcome)
                    with Change(folder, journal, self._record).made() as change:
                        self._merge(change, matches)
                        overview = change.publish()
                shutil.rmtree(folder.measuring.path, ignore_errors=True)
                results.pack(journal.rows(), overview, change.notes)

    @cached_property
    def _home(self) -> str:
        return os.path.realpath(self.folder.path)

    @cached_property
    def _record(self) -> dict[str, Any]:
        """`run.json` as the run starts: enough to say what the folder holds, and to repeat it."""
        model = self.job.model
        return {
            "format": FORMAT,
            "version": __version__,
            "model": {
                "name": as_text(model.name),
                "hash": model.hash,
                "method": model.config.method,
                "kind": model.config.kind,
                "revision": model.revision,
                "caveat": model.config.caveat,
            },
            "device": model.device,
            "options": self.job.options.as_json(),
            "classes": model.classes.as_json(),
            # A digest, so that published results don't give away where the photos were kept.
            "inputs": hashlib.sha256(b"".join(sorted(set(map(_digest, self.inputs))))).hexdigest(),
            "finished": False,
        }

    def _rebuilt_journal(self, earlier: dict[str, Any] | None) -> Journal | None:
        """None if the folder's own can be used."""
        try:
            with suppress(DamagedJournalError):
                return rebuilt_journal(self.folder, earlier, check=True)
            return rebuilt_journal(self.folder, earlier, is_damaged=True)
        except EditedTableError:
            if self.overwrite:
                return Journal.in_memory()
            raise

    def _checked_matches(self, journal: Journal, earlier: dict[str, Any] | None) -> Matches:
        matches = match(journal, self.sources, self._home)
        if not self.overwrite:
            check_same_work(self.folder, journal, matches, earlier, self._record, prune=self.prune)
            check_reviews_are_there(self.folder, journal)
        if self.prune or (self.overwrite and not matches.is_same_work):
            matches.left_out += matches.missing
            matches.missing = []
        check_results_survive(self.folder, journal, matches, self.sources, earlier, self._record)
        return matches

    def _work(self, journal: Journal, matches: Matches) -> Work:
        """A photo that was measured with the folder's scale keeps it, whatever it stores."""
        usual, overruling = list[PhotoSource](), list[PhotoSource]()
        earlier_names, missing = {new: old for old, new in matches.renamed.items()}, set(matches.missing)
        for source in self.sources:
            name = source.name
            before = journal.receipt(name if name in matches.unchanged else earlier_names.get(name, ""))
            if name in missing or (name in matches.unchanged and self._is_done(self.folder, name, before)):
                journal.forget_staged(name)
                continue
            staged = journal.receipt(name, "staged")
            if staged:
                is_same_photo = fingerprint(source, staged.stamp, staged.digest).digest == staged.digest
                if is_same_photo and self._is_done(self.folder.measuring, name, staged):
                    continue
                journal.forget_staged(name)
            (overruling if before and not before.has_own_scale else usual).append(source)
        if not self.job.is_size_remembered:
            return [(self.job, [*usual, *overruling])]
        return [(self.job, usual), (replace(self.job, is_size_remembered=False), overruling)]

    def _is_done(self, folder: ResultsFolder, name: str, receipt: Receipt | None) -> bool:
        """A photo that failed is tried again: it may have been locked, or memory short."""
        job = self.job
        if not (receipt and receipt.settings == job.settings):
            return False
        if receipt.has_own_scale and not job.is_size_remembered:
            return False
        return all(
            kind in receipt.pictures for kind in picture_kinds(job.model.classes, job.options)
        ) and all(
            folder.picture_size(kind, name) == size  # it may be deleted, or cut short by a power cut
            for kind, size in receipt.pictures.items()
        )

    def _stage(self, journal: Journal, outcome: Outcome) -> None:
        """The pictures come first: a photo is done once the journal has it."""
        try:
            self.folder.measuring.write_pictures(outcome.name, outcome.pictures)
        except PhotoError as error:
            outcome = self.job.failed(outcome.name, str(error))
        assert isinstance(outcome.rows, Entry)
        journal.put(outcome.rows, "staged")

    def _merge(self, change: Change, matches: Matches) -> None:
        journal, folder = change.journal, self.folder
        places = self._places(journal, matches)
        own_cells = {new: journal.own_cells(old) for old, new in matches.renamed.items()}
        for name in (*matches.renamed, *matches.replaced, *matches.left_out):
            change.drop(name)
            journal.set_own_cells(name, {})
        for name, cells in own_cells.items():
            journal.set_own_cells(name, cells)

        measured, not_again = set(), []
        for name in (source.name for source in self.sources):
            entry = journal.entry(name, "staged")
            if entry and (entry.receipt.pictures or name not in matches.unchanged or self.overwrite):
                change.put(entry, folder.measuring)
                measured.add(name)
            elif entry:
                not_again.append(entry)
            elif name in matches.unchanged:
                self._refresh(change, name, matches)
        outdated = sum(self._mark_if_outdated(journal, name) for name in matches.missing)
        for entry in not_again:
            self._mark_if_outdated(journal, entry.name)
        journal.forget_staged()
        journal.set_places(places)
        self._note_paths(journal)

        arrived = (source.name for source in self.sources if source.name not in matches.unchanged)
        follow_photos(Corrections(folder.path), journal.digest, arrived, matches.renamed)
        by_name = cache(lambda: {source.name: source for source in self.sources})

        def find(name: str) -> PhotoSource:
            if name not in by_name():
                raise PhotoError(f"{name} is missing.")
            return by_name()[name]

        follow_reviews(change, find, just_measured=measured, withholding=True)

        change.record = {**change.record, "missing_photos": len(matches.missing)}
        if matches.missing:
            change.notes.append(
                f"Kept the results of {count_of(len(matches.missing), 'missing photo')} (first: "
                f"{matches.missing[0]})"
                + f", {outdated:,} of them from an earlier model, version or options" * bool(outdated)
                + ". --prune drops them."
            )
        if not_again:
            change.notes.append(
                f"Kept the earlier results of {count_of(len(not_again), 'photo')} that could not be measured "
                f"again. {photo_row(not_again[0].row).message}"
            )
        if dropped := len(matches.replaced) + len(matches.left_out):
            change.notes.append(f"Dropped the earlier results of {count_of(dropped, 'photo')}, as asked.")

    def _places(self, journal: Journal, matches: Matches) -> Iterator[Place]:
        """A missing photo keeps its position, after the last photo before it that is still there."""
        missing, last = set(matches.missing), None
        after: defaultdict[str | None, list[Place]] = defaultdict(list)
        for place in journal.places():
            if place.name in missing:
                after[last].append(place)
            elif place.name in matches.unchanged:
                last = place.name

        def in_order() -> Iterator[Place]:
            yield from after.get(None, ())
            for source in self.sources:
                if source.name not in missing:
                    yield Place.of(source, self._home)
                    yield from after.get(source.name, ())

        return in_order()

    def _refresh(self, change: Change, name: str, matches: Matches) -> None:
        """For a photo that was not measured again."""
        drops_overlay = not self.job.options.overlays
        if (drops_overlay or name in matches.restamped) and (entry := change.journal.entry(name)):
            receipt = replace(entry.receipt, stamp=matches.restamped.get(name, entry.receipt.stamp))
            if drops_overlay:
                receipt.pictures.pop(OVERLAYS, None)
            if name in matches.restamped or receipt != change.journal.receipt(name):
                change.put(entry._replace(receipt=receipt))

    def _mark_if_outdated(self, journal: Journal, name: str) -> bool:
        entry = journal.entry(name)
        if entry is None or entry.receipt.settings == self.job.settings:
            return False
        marked = Entry.of(with_remark(measurement_of(entry.rows), _OUTDATED), entry.receipt)
        # Without its settings, it is measured again as soon as it can be, and so loses the remark.
        journal.put(
            entry._replace(receipt=replace(entry.receipt, settings=None), row=marked.row, rows=marked.rows)
        )
        return True

    def _note_paths(self, journal: Journal) -> None:
        paths = (os.path.realpath(item) for item in self.inputs if isinstance(item, Path))
        journal.set_notes(inputs=[os.fsdecode(place_of(path, self._home)) for path in paths])
        journal.note_model(self.folder.path, None if self.job.model.revision else self.job.model.folder)


def _digest(item: Path | np.ndarray | Image.Image) -> bytes:
    """A path stands for itself, whatever it holds today; pixels have only their values to go by."""
    if isinstance(item, Path):
        return hashlib.sha256(os.fsencode(os.path.realpath(item))).digest()
    try:
        return hashlib.sha256(item.tobytes()).digest()
    except (OSError, ValueError):  # a broken image gets its own row
        return b""
