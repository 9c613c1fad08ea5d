"""Bringing a results folder into line with its corrections."""

from collections.abc import Callable, Iterable
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from leafgauge.batch.recount import Recount
from leafgauge.core.errors import LeafgaugeError, PhotoError
from leafgauge.core.files import replacing
from leafgauge.core.folders import sole_writer
from leafgauge.core.number_maps import LEAF_MASKS
from leafgauge.measuring.rows import Measurement
from leafgauge.photos.source import PhotoSource
from leafgauge.results.corrections import Corrections
from leafgauge.results.entries import columns_of, entry_of, measurement_of
from leafgauge.results.folder import MODEL_LEAF_MASKS, MODEL_MASKS
from leafgauge.results.journal import UNSETTLED, Journal, Place, Receipt, open_journal
from leafgauge.results.publish import publish
from leafgauge.results.stored import StoredRun

_WAIT_S = 10
_PHOTO = attrgetter("photo")


def apply_corrections(
    folder: str | Path, names: Iterable[str] | None = None, *, photos: str | Path | None = None
) -> list[str]:
    """Measure again, without the model, the photos whose review has changed, and return their names.

    `names` limits it to some. `photos` is where they are, if they have moved. If one can't be used, the
    rest are applied first, and then its PhotoError is raised.
    """
    StoredRun(folder, photos=photos)  # so that no lock is made in another kind of folder
    with sole_writer(Path(folder).expanduser(), _WAIT_S):
        run = StoredRun(folder, photos=photos)
        if not run.files.journal_path.exists():
            if not Corrections(run.folder).states():
                return []
            adopt_tables(run)
        with open_journal(run.files.journal_path) as journal:
            _renew_columns(run, journal)
            applied, problems = follow_reviews(run, journal, run.source, names)
            if run.record.get("finished") and not journal.note("published"):
                publish(run.files, journal, run.record)
    if problems:
        raise next(iter(problems.values()))
    return applied


def follow_reviews(
    run: StoredRun, journal: Journal, find: Callable[[str], PhotoSource], names: Iterable[str] | None = None
) -> tuple[list[str], dict[str, PhotoError]]:
    """Update the journal and the pictures. Returns the photos that were, and those that could not be."""
    corrections = Corrections(run.folder)
    states, revisions = corrections.states(), journal.revisions()
    recount, columns = Recount(run, corrections, find), columns_of(run.classes)
    applied, problems = [], {}
    for name in sorted(states.keys() | revisions.keys()) if names is None else names:
        state = states.get(name)
        revision = state.revision if state else None
        if revision == revisions.get(name) or (by_model := journal.model_entry(name)) is None:
            continue
        run.files.upgrade(run.record)
        try:
            measured, pictures = recount(measurement_of(by_model, run.classes, columns), state)
            if pictures:
                journal.set_revision(name, UNSETTLED)
                run.files.write_pictures(name, pictures)
        except PhotoError as error:
            problems[name] = error
            continue
        if pictures:
            stale = [kind for kind in (LEAF_MASKS, MODEL_MASKS, MODEL_LEAF_MASKS) if kind not in pictures]
            run.files.remove_pictures(name, stale)
        with journal.together():
            journal.replace_entry(name, entry_of(measured, run.classes), by_model)
            journal.set_revision(name, revision, run.files.mask_bytes(name) if pictures else None)
            journal.set_notes(published=False)
        applied.append(name)
    return applied, problems


def adopt_tables(run: StoredRun) -> None:
    """Give a journal to a folder that has only its tables."""
    rows = run.photos()
    if any(row.review for row in rows):
        raise LeafgaugeError(f"{run.folder} was copied without its hidden files. Copy it again, with them.")
    leaves, lesions = (
        {name: tuple(group) for name, group in groupby(sorted(run.table_rows(table), key=_PHOTO), _PHOTO)}
        for table in ("leaves", "lesions")
    )
    run.files.claim_model_masks()
    with replacing(run.files.journal_path) as partial:
        partial.unlink(missing_ok=True)
        with open_journal(partial, create=True) as journal, journal.together():
            journal.set_places(Place(name) for name in dict.fromkeys(map(_PHOTO, rows)))
            journal.set_notes(columns=columns_of(run.classes), published=True)
            for row in rows:
                measured = Measurement(row, leaves.get(row.photo, ()), lesions.get(row.photo, ()))
                receipt = Receipt(mask_bytes=run.files.mask_bytes(row.photo) or None)
                journal.add(row.photo, entry_of(measured, run.classes), receipt)


def _renew_columns(run: StoredRun, journal: Journal) -> None:
    """Rows that an earlier version wrote gain today's columns, empty."""
    earlier, classes = journal.note("columns"), run.classes
    if earlier in (None, columns_of(classes)):
        return
    with journal.together():
        for name, _, _ in list(journal.places()):
            kept = filter(None, (journal.entry(name), journal.model_entry(name)))
            if renewed := [entry_of(measurement_of(entry, classes, earlier), classes) for entry in kept]:
                journal.replace_entry(name, *renewed)
        journal.set_notes(columns=columns_of(classes), settings=None)
