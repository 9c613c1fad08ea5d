"""A run into a results folder. Its work is staged, and joins the finished results only at the end."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from leafgauge.batch import refusals
from leafgauge.batch.job import Outcome, PhotoJob, Task, picture_kinds
from leafgauge.batch.matching import Matches, match
from leafgauge.batch.merging import merge
from leafgauge.batch.update import check_reviews_are_there
from leafgauge.core.errors import PhotoError
from leafgauge.core.files import write_json
from leafgauge.core.words import count_of
from leafgauge.photos.fingerprints import fingerprint
from leafgauge.photos.source import PhotoSource
from leafgauge.results.change import Change, saved_journal, writing
from leafgauge.results.corrections import Corrections
from leafgauge.results.folder import RUN_FILE, ResultsFolder
from leafgauge.results.journal import Journal, PhotoInfo, open_journal, photo_row
from leafgauge.results.locations import path_from
from leafgauge.results.rebuilding import rebuilt_journal
from leafgauge.results.results import Results
from leafgauge.results.tables import EditedTableError


@dataclass
class SavedRun:
    folder: ResultsFolder
    job: PhotoJob
    record: dict[str, Any]  # This becomes the new run.json.
    paths: Sequence[Path]  # The paths are kept as they were given.
    sources: Sequence[PhotoSource]
    overwrite: bool | Literal["model"]
    prune: bool
    is_size_remembered: bool

    def run(self, measure: Callable[[list[Task]], Iterator[Outcome]], results: Results) -> None:
        folder = self.folder
        folder.check_free()  # This comes before the lock, so that a refusal leaves not even the lock's file.
        Corrections(folder.path).states()
        with writing(folder):
            earlier = folder.read_run()
            try:
                rebuilt = rebuilt_journal(folder, earlier, repair=True)
            except EditedTableError:
                if self.overwrite is not True:
                    raise
                rebuilt = Journal.in_memory()
            with nullcontext(rebuilt) if rebuilt else open_journal(folder.journal_path) as journal:
                matches = self._checked_matches(journal, earlier)
            with saved_journal(folder, rebuilt) as journal, journal.write_ahead_log():
                if not (earlier and earlier.get("finished")):
                    write_json(folder.path / RUN_FILE, self.record)
                    self._record_paths(journal)
                results.notes += self._stage_all(journal, matches, measure)
                with Change(folder, journal, self.record).transaction() as change:
                    merge(change, self.job, self.sources, matches)
                    self._record_paths(journal)
                    overview = change.publish()
                shutil.rmtree(folder.measuring.path, ignore_errors=True)
                results.set_rows(journal.rows(), overview, change.notes)

    def _checked_matches(self, journal: Journal, earlier: dict[str, Any] | None) -> Matches:
        matches = match(journal, self.sources, os.path.realpath(self.folder.path))
        if not self.overwrite:
            refusals.check_same_work(self.folder, journal, matches, earlier, self.record)
        if self.overwrite is not True:
            check_reviews_are_there(self.folder, journal)
            if not self.prune:
                refusals.check_no_result_goes(self.folder, matches)
        if self.prune or (self.overwrite is True and not any(map(matches.result_of, matches.earlier))):
            matches.left_out += matches.missing
            matches.missing = []
        refusals.check_missing_fit(self.folder, matches, earlier, self.record)
        refusals.check_names_free(self.folder, journal, matches, self.sources)
        return matches

    def _stage_all(
        self, journal: Journal, matches: Matches, measure: Callable[[list[Task]], Iterator[Outcome]]
    ) -> list[str]:
        """Stage each photo whose finished result can't stay as it is. Returns notes for the summary."""
        tasks, failures, missing = [], [], set(matches.missing)
        for source in self.sources:
            name, old = source.name, matches.result_of(source.name)
            before, staged = journal.info(old) if old else None, journal.info(name, "staged")
            is_kept = name in missing or bool(old and self._is_done(self.folder, old, before))
            if staged and not is_kept and self._is_done(self.folder.measuring, name, staged, source):
                continue
            if staged:
                journal.delete(name, "staged")
                self.folder.measuring.delete_pictures(name)
            if is_kept:
                self._keep(journal, old or name, name)
            else:  # A photo that was measured with the folder's scale keeps it, whatever it stores.
                tasks.append(Task(source, self.is_size_remembered and (not before or before.has_own_scale)))

        for entry, pictures in measure(tasks):
            try:
                self.folder.measuring.write_pictures(entry.name, pictures)
            except PhotoError as error:
                entry, pictures = Outcome.failure(entry.name, str(error))
            if not (pictures or self.overwrite) and (old := matches.result_of(entry.name)):
                failures.append(photo_row(entry.row).message)
                self._keep(journal, old, entry.name)
            else:  # A photo is done once the journal has it, so the pictures came first.
                journal.put(entry, "staged")
        if not failures:
            return []
        photos = count_of(len(failures), "photo")
        return [f"Kept the earlier results of {photos} that could not be measured again. {failures[0]}"]

    def _is_done(
        self, folder: ResultsFolder, name: str, info: PhotoInfo | None, source: PhotoSource | None = None
    ) -> bool:
        """A photo that failed is never done, as it may have been locked. `source` is checked for changes."""
        return (
            info is not None
            and info.settings == self.job.settings
            and (self.is_size_remembered or not info.has_own_scale)
            and info.pictures.keys() >= set(picture_kinds(self.job.model.classes, self.job.options))
            # A picture may be deleted, painted on, or cut short by a power cut.
            and all(folder.picture_size(kind, name) == size for kind, size in info.pictures.items())
            and (not source or fingerprint(source, info.stamp, info.digest).digest == info.digest)
        )

    def _keep(self, journal: Journal, old: str, name: str) -> None:
        """Let a photo keep its finished result. If it was renamed, a copy is staged under the new name."""
        if old != name and (entry := journal.entry(old)):
            pictures = self.folder.read_pictures(old, entry.info.pictures)
            self.folder.measuring.write_pictures(name, pictures)
            journal.put(entry.changed(lambda rows: rows.with_cells(photo=name)), "staged")

    def _record_paths(self, journal: Journal) -> None:
        journal.set_values(inputs=[path_from(self.folder.path, path) for path in self.paths])
        journal.record_model(self.folder.path, None if self.job.model.revision else self.job.model.folder)
