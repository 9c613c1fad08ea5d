"""From one label format to another."""

import csv
import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import write_bytes
from leafgauge.core.spreadsheets import escape_cell
from leafgauge.core.threads import in_threads
from leafgauge.core.words import count_of
from leafgauge.labels.dataset import Dataset, read_dataset
from leafgauge.labels.reading.photo_index import without_suffix
from leafgauge.labels.validation_split import GROUPS_FILE
from leafgauge.labels.writing.output import conversion_folder
from leafgauge.labels.writing.photo_copy import copy_suffix, photo_copy
from leafgauge.labels.writing.writers import WRITERS, Target, Writer
from leafgauge.photos.names import made_distinct


@dataclass(frozen=True)
class Conversion:
    """What `convert` did.

    Attributes:
        folder: The folder that was written.
        source_format: The format that was read.
        format: The format that was written.
        classes: The classes' names, with the background first.
        photos: How many photos were written.
        failed: How many were left out for a fault in the photo or its label.
        notes: Sentences on what was left out or assumed, and why.

    Example:
        >>> convert("from-cvat", "as-masks", to="masks").classes
        ('background', 'leaf', 'rust')
    """

    folder: Path
    source_format: str
    format: str
    classes: tuple[str, ...]
    photos: int
    failed: int
    notes: list[str]

    def lines(self) -> list[str]:
        """Return the summary that the command prints, line by line."""
        photos = count_of(self.photos, "photo")
        done = f"Converted {photos} from {self.source_format} to {self.format}, in {self.folder}"
        return [*self.notes, f"Classes: {', '.join(self.classes[1:])}", done]


def convert(
    data: str | Path,
    out: str | Path,
    *,
    to: str,
    classes: Mapping[str, str] | None = None,
    overwrite: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Conversion:
    """Convert labelled photos to another format, keeping the photos' names and the splits.

    Args:
        data: A folder of labelled photos, in any format that `read_dataset` reads.
        out: The folder to write.
        to: The new format: `masks`, `coco`, `labelme` or `yolo`.
        classes: New names for the labels' classes or mask values, such as `{"Blatt": "leaf"}`.
        overwrite: Whether a conversion in `out` may be replaced even if it was edited, or is of another set.
        progress: Called with the number of photos done and the number in all.

    Returns:
        How many photos were written, and what was left out.

    Example:
        >>> done = convert("from-cvat", "as-coco", to="coco")
        >>> done.photos, done.notes
    """
    if (to := to.lower()) not in WRITERS:
        raise LeafgaugeError(f"There is no format {to!r} to convert to. Choose from {', '.join(WRITERS)}.")
    dataset, out = read_dataset(data, classes=classes, only_copied=True), Path(out).expanduser()
    writer, targets = WRITERS[to](dataset.classes), _targets(dataset)
    labelled: dict[str, list[tuple[Target, bytes]]] = {target.folder: [] for target in targets}
    groups = _groups_file(dataset, targets)
    files = [*groups, *writer.set_files(labelled)]
    files += [name for target in targets for name in (target.photo_file, writer.label_file(target)) if name]
    failures = []
    with conversion_folder(out, dataset, files, overwrite=overwrite):
        outcomes = in_threads(lambda target: _written(target, writer, out), targets)
        for done, (target, outcome) in enumerate(zip(targets, outcomes, strict=True), 1):
            if isinstance(outcome, LeafgaugeError):
                failures.append(outcome)
            else:
                labelled[target.folder].append((target, outcome))
            if progress:
                progress(done, len(targets))
        if len(failures) == len(targets):
            raise failures[0]
        for name, content in (groups | writer.set_files(labelled)).items():
            write_bytes(out / name, content)
    notes = [*dataset.notes, *(f"Left out: {failure}" for failure in failures)]
    written, failed = len(targets) - len(failures), dataset.refused + len(failures)
    return Conversion(out, dataset.format, to, dataset.classes.names, written, failed, notes)


def _targets(dataset: Dataset) -> list[Target]:
    targets = []
    for split, photos in (("train/", dataset.train), ("val/", dataset.val), ("test/", dataset.test)):
        # Every format finds a label by its stem, so a.jpg and a.tif become `a` and `a (2)`.
        names = made_distinct([f"{without_suffix(photo.name)}.png" for photo in photos])
        targets += [
            Target(photo, split if dataset.has_splits else "", without_suffix(name), copy_suffix(photo.name))
            for photo, name in zip(photos, names, strict=True)
        ]
    return targets


def _written(target: Target, writer: Writer, out: Path) -> bytes | LeafgaugeError:
    """Write one photo and its label. Return the label if it belongs in a shared file, or else any error."""
    try:
        label, photo = writer.label(target), photo_copy(target.photo)
    except LeafgaugeError as error:
        return error
    write_bytes(out / target.photo_file, photo)
    if (name := writer.label_file(target)) is None:
        return label
    write_bytes(out / name, label)
    return b""


def _groups_file(dataset: Dataset, targets: list[Target]) -> dict[str, bytes]:
    if not (groups := dataset.groups()):
        return {}
    training = {target.photo.name: target for target in targets[: len(dataset.train)]}
    rows = [(training[name].stem, group) for name, group in groups if name in training]
    text = io.StringIO()
    csv.writer(text).writerows([("name", "group"), *(map(escape_cell, row) for row in rows)])
    return {targets[0].folder + GROUPS_FILE: text.getvalue().encode()}
