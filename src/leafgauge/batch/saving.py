"""A run into a results folder. Its work is staged, and joins the finished results only at the end."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from leafgauge.batch.job import Outcome, PhotoJob, picture_kinds
from leafgauge.batch.matching import Matches, match
from leafgauge.batch.merging import Merge
from leafgauge.batch.record import Input, run_record
from leafgauge.batch.refusals import check_no_result_goes, check_results_survive, check_same_work
from leafgauge.batch.update import check_reviews_are_there
from leafgauge.core.errors import PhotoError
from leafgauge.photos.source import PhotoSource
from leafgauge.results.change import Change, save_journal, writing
from leafgauge.results.corrections import Corrections
from leafgauge.results.fingerprints import fingerprint
from leafgauge.results.folder import ResultsFolder
from leafgauge.results.journal import (
    DamagedJournalError,
    Entry,
    Journal,
    Receipt,
    open_journal,
)
from leafgauge.results.places import place_of
from leafgauge.results.results import Results
from leafgauge.results.stored import rebuilt_journal
from leafgauge.results.tables import EditedTableError

_WAIT_S = 1  # for a review that is just updating the tables

Work = list[tuple[PhotoJob, Sequence[PhotoSource]]]


@dataclass
class SavedRun:
    folder: ResultsFolder
    job: PhotoJob
    inputs: Sequence[Input]
    sources: Sequence[PhotoSource]
    overwrite: bool | Literal["model"]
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
                        Merge(change, self.job, self.sources, matches, bool(self.overwrite)).make()
                        self._note_paths(journal)
                        overview = change.publish()
                shutil.rmtree(folder.measuring.path, ignore_errors=True)
                results.pack(journal.rows(), overview, change.notes)

    @cached_property
    def _home(self) -> str:
        return os.path.realpath(self.folder.path)

    @cached_property
    def _record(self) -> dict[str, Any]:
        return run_record(self.job, self.inputs)

    def _rebuilt_journal(self, earlier: dict[str, Any] | None) -> Journal | None:
        """None if the folder's own can be used."""
        try:
            with suppress(DamagedJournalError):
                return rebuilt_journal(self.folder, earlier, check=True)
            return rebuilt_journal(self.folder, earlier, is_damaged=True)
        except EditedTableError:
            if self.overwrite is True:
                return Journal.in_memory()
            raise

    def _checked_matches(self, journal: Journal, earlier: dict[str, Any] | None) -> Matches:
        matches = match(journal, self.sources, self._home)
        if not self.overwrite:
            check_same_work(self.folder, journal, matches, earlier, self._record)
        if self.overwrite is not True:
            check_reviews_are_there(self.folder, journal)
            if not self.prune:
                check_no_result_goes(self.folder, matches)
        if self.prune or (self.overwrite is True and not matches.is_same_work):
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

    def _note_paths(self, journal: Journal) -> None:
        paths = (os.path.realpath(item) for item in self.inputs if isinstance(item, Path))
        journal.set_notes(inputs=[os.fsdecode(place_of(path, self._home)) for path in paths])
        journal.note_model(self.folder.path, None if self.job.model.revision else self.job.model.folder)
