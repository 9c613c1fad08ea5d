"""Bringing a results folder into line with its corrections, without the model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from leafgauge.batch.job import draw_pictures, picture_kinds, sizes_of
from leafgauge.batch.options import Options
from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError, PhotoError
from leafgauge.core.prediction import Prediction
from leafgauge.measuring.counted import counted
from leafgauge.measuring.flags import DISEASE_UNCHECKED
from leafgauge.measuring.masks import Masks
from leafgauge.measuring.photo import measure_photo
from leafgauge.measuring.rows import LeafRow, Measurement, PhotoRow
from leafgauge.photos.decode import Photo
from leafgauge.photos.source import PhotoSource
from leafgauge.results.change import Change, amending, writing
from leafgauge.results.corrections import Corrections, State
from leafgauge.results.corrections.record import RECORD_FILE, lost_record_error
from leafgauge.results.folder import MODEL_LEAF_MASKS, MODEL_MASKS, ResultsFolder
from leafgauge.results.journal import STALE_REVISION, Entry, Journal, measurement_of, photo_row
from leafgauge.results.pictures import leaf_mask_png, mask_png
from leafgauge.results.stored import StoredRun, changed_reviews

_WAIT_S = 10
_UNUSED = "Its review is kept but not used, since the photo has changed. Review it again."


def apply_corrections(folder: str | Path, *, photos: str | Path | None = None) -> list[str]:
    """Count again the photos whose review has changed, and return their names.

    `photos` is where they are, if they have moved. If one review can't be used, the rest are applied first,
    and then its PhotoError is raised.
    """
    files = StoredRun(folder, photos=photos).files  # This refuses other folders before a lock is made there.
    with writing(files, _WAIT_S):
        run = StoredRun(folder, photos=photos)
        with run.journal() as journal:
            check_reviews_are_there(files, journal)
        if not (run.record.get("finished") and run.is_behind()):
            return []
        with amending(files, run.record) as change:
            applied, problems = apply_reviews(change, partial(run.source_in, change.journal))
    if problems:
        raise problems[0]
    return applied


def check_reviews_are_there(folder: ResultsFolder, journal: Journal) -> None:
    """Refuse a folder that has lost reviews, since the model's numbers would return without a word."""
    corrections, applied = Corrections(folder.path), journal.revisions()
    if applied and not (corrections.path / RECORD_FILE).exists():
        raise lost_record_error(corrections.path)
    if copy := next(corrections.path.glob("review?*.json"), None):
        states = corrections.states()
        for name, revision in applied.items():
            if name not in states or states[name].revision < revision:
                raise LeafgaugeError(
                    f"{corrections.path / RECORD_FILE} lacks the last review of {name}, and a sync tool may "
                    f"have left it in {copy.name}. Keep only the right one, as {RECORD_FILE}."
                )


def apply_reviews(
    change: Change, find: Callable[[str], PhotoSource | None], *, mark_failures: bool = False
) -> tuple[list[str], list[LeafgaugeError]]:
    """Returns the photos that were updated, and why others were not.

    With `mark_failures`, those get an error row, so that the model's numbers don't pass for the corrected.
    """
    folder, applied, problems = change.folder, [], list[LeafgaugeError]()
    for name, state in changed_reviews(folder, change.journal).items():
        entry = change.journal.entry(name)
        assert entry
        revision, pictures = state.revision if state else None, dict[str, bytes]()
        try:
            measured, pictures = _recounted(change, entry, state, find)
            is_unchecked = Corrections(folder.path).is_disease_unchecked(name, change.classes)
            measured = with_disease_flag(measured, is_unchecked=is_unchecked and bool(measured.photo.review))
            folder.publishing.write_pictures(name, pictures)
            applied.append(name)
        except PhotoError as error:
            problems.append(error)
            if not mark_failures:
                continue
            measured = Measurement(PhotoRow(name, "error", f"Its review can't be applied. {error}"))
            revision, pictures = STALE_REVISION, {}
        new = Entry.of(measured, replace(entry.info, pictures=sizes_of(pictures) or entry.info.pictures))
        # A journal that was rebuilt from the tables has no rows of the model's for a corrected photo.
        by_model = entry.model_rows or (None if MODEL_MASKS in entry.info.pictures else entry.rows)
        new = new._replace(revision=revision, model_rows=by_model if revision else None)
        change.put(new, folder.publishing if pictures else None)
    return applied, problems


def _recounted(
    change: Change, entry: Entry, state: State | None, find: Callable[[str], PhotoSource | None]
) -> tuple[Measurement, dict[str, bytes]]:
    """Return the rows, and new pictures if the mask differs from the model's or did until now."""
    name, classes, corrections = entry.name, change.classes, Corrections(change.folder.path)
    by_model, review = measurement_of(entry.model_rows or entry.rows), state.review if state else ""
    if by_model.photo.status == "error":
        is_other_photo = state and state.digest and entry.info.digest not in (None, state.digest)
        return by_model.with_cells(review=review if review == "excluded" and not is_other_photo else ""), {}
    was_corrected = MODEL_MASKS in entry.info.pictures
    if not (was_corrected or (state and state.mask)):
        return by_model.with_cells(review=review), {}

    if state and state.mask and _is_counted_already(change, entry, state):
        return measurement_of(entry.rows).with_cells(review=review), {}

    options = Options.from_json(change.record["options"])
    options = options.without_size() if entry.info.has_own_scale else options
    kinds = picture_kinds(classes, options)
    if (source := find(name)) is None:
        raise PhotoError(f"{name} is missing.")
    photo = source.open(max_pixels=options.max_pixels)
    masks = predicted = change.masks(name, of_model=was_corrected)
    if predicted.class_map.shape != photo.pixels.shape[:2]:
        raise PhotoError(f"{name} has changed since it was measured. Measure the photos again.")
    if state and state.mask:
        if corrections.fits(name, photo.pixels):
            masks = corrections.masks(name, classes, predicted) or predicted
            corrections.identify({name: entry.info.digest})  # The photo may have been saved again.
        else:
            by_model, review = by_model.with_remark(_UNUSED), ""
    is_corrected = not masks.equals(predicted)
    if not is_corrected and (entry.model_rows or not was_corrected):
        pictures = draw_pictures(kinds, photo.pixels, predicted, classes) if was_corrected else {}
        return by_model.with_cells(review=review), pictures

    measured, masks = measure_corrected(by_model.photo, photo, masks, classes, options)
    pictures = draw_pictures(kinds, photo.pixels, masks, classes)
    if is_corrected:
        pictures[MODEL_MASKS] = mask_png(predicted.class_map, classes)
        if predicted.leaf_map is not None:
            pictures[MODEL_LEAF_MASKS] = leaf_mask_png(predicted.leaf_map)
    return measured.with_cells(review=review), pictures


def measure_corrected(
    row: PhotoRow, photo: Photo, masks: Masks, classes: Classes, options: Options
) -> tuple[Measurement, Masks]:
    """Return the rows for corrected masks, and the masks as they were counted. `row` is the earlier row."""
    # The model's other flags were doubts about its own outlines.
    flags = tuple(flag for flag in row.flags if flag == "low_resolution")
    prediction = Prediction(
        masks.class_map, leaf_map=masks.leaf_map, flags=flags, doubt=row.doubt, zoom=row.zoom
    )
    prediction = counted(photo, prediction, options)
    measured = measure_photo(row.photo, photo, prediction, classes, options)
    if measured.photo.status == "no_leaf":
        measured = Measurement(replace(measured.photo, message="No leaf was left on review."))
    return measured, Masks(prediction.class_map, prediction.leaf_map)


def with_disease_flag(measured: Measurement, *, is_unchecked: bool) -> Measurement:
    """Put `disease_unchecked` on each row that names a disease, or take it off all rows."""

    def flags(row: PhotoRow | LeafRow) -> tuple[str, ...]:
        others = tuple(flag for flag in row.flags if flag != DISEASE_UNCHECKED)
        return (*others, DISEASE_UNCHECKED) if is_unchecked and row.disease else others

    leaves = tuple(replace(leaf, flags=flags(leaf)) for leaf in measured.leaves)
    return Measurement(replace(measured.photo, flags=flags(measured.photo)), leaves, measured.lesions)


def _is_counted_already(change: Change, entry: Entry, state: State) -> bool:
    """Whether the rows already follow this mask. Then even a missing photo can be excluded."""
    row, likeness = photo_row(entry.row), state.likeness
    is_its_photo = likeness and (likeness.width, likeness.height) == (row.width, row.height)
    if not (is_its_photo and (row.review or state.digest == entry.info.digest)):
        return False
    current = change.masks(entry.name)
    return current.equals(
        Corrections(change.folder.path).masks(entry.name, change.classes, current) or current
    )
