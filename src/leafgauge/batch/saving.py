"""A run that writes a results folder, in an order that may be cut short at any point."""

import errno
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from leafgauge.batch.job import Outcome, PhotoJob, picture_kinds
from leafgauge.batch.record import run_record
from leafgauge.batch.resume import check_same_work, discard_damaged_journal, start_run
from leafgauge.batch.update import follow_reviews
from leafgauge.core.errors import LeafgaugeError, PhotoError
from leafgauge.core.folders import sole_writer
from leafgauge.photos.source import PhotoSource
from leafgauge.results.corrections import Corrections
from leafgauge.results.entries import Entry
from leafgauge.results.folder import ResultsFolder
from leafgauge.results.journal import Journal, open_journal
from leafgauge.results.publish import publish
from leafgauge.results.results import Results
from leafgauge.results.stored import StoredRun

_WAIT_S = 1  # for a review that is just updating the tables


def measure_into(
    folder: ResultsFolder,
    job: PhotoJob,
    inputs: Sequence[Any],
    sources: Sequence[PhotoSource],
    outcomes: Callable[[Sequence[PhotoSource]], Iterator[Outcome]],
    results: Results,
    *,
    overwrite: bool,
) -> None:
    run = run_record(job.model, job.options, inputs)
    # What can be refused without the lock is, so that a refusal leaves not even the lock's file.
    folder.read_run()
    folder.check_free()
    Corrections(folder.path).states()
    if not folder.journal_path.exists():
        check_same_work(folder, run, sources, overwrite=overwrite)
    with _disk_full_explained(folder), sole_writer(folder.path, _WAIT_S):
        discard_damaged_journal(folder)
        check_same_work(folder, run, sources, overwrite=overwrite)
        with open_journal(folder.journal_path, create=True) as journal:
            kinds = picture_kinds(job.model.classes, job.options)
            undone = start_run(folder, journal, run, sources, inputs, kinds)
            journal.note_model(folder.path, None if job.model.revision else job.model.folder)
            with journal.many_changes():
                for outcome in outcomes(undone):
                    _save(folder, journal, job, outcome)
                by_name = cache(lambda: {source.name: source for source in sources})
                _, problems = follow_reviews(StoredRun(folder.path), journal, lambda name: by_name()[name])
                for name, error in problems.items():  # the model's numbers must not pass for the corrected
                    _save(folder, journal, job, job.failed(name, f"Its review can't be applied. {error}"))
            smallest_px, smallest_mm2 = journal.smallest_lesion()
            run |= {"smallest_lesion_px": smallest_px, "smallest_lesion_mm2": smallest_mm2}
            overview = publish(folder, journal, run)
            results.pack((row for (row,) in journal.column("row")), overview)


def _save(folder: ResultsFolder, journal: Journal, job: PhotoJob, outcome: Outcome) -> None:
    """The pictures come first: a photo is finished once the journal has it."""
    try:
        folder.write_pictures(outcome.name, outcome.pictures)
    except PhotoError as error:
        outcome = job.failed(outcome.name, str(error))
    if not outcome.pictures:
        folder.remove_pictures(outcome.name)
    assert isinstance(outcome.rows, Entry)
    journal.add(outcome.name, outcome.rows, outcome.receipt)


@contextmanager
def _disk_full_explained(folder: ResultsFolder) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise LeafgaugeError(
            f"Can't write to {folder.path}: {error.strerror}. Make room; the same command then carries on."
        ) from None
