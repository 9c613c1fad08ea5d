"""Reading and changing the reviews.

The folder is a labelled set in the masks format. Its `review.json` decides what counts: a change is
staged, then recorded there, then moved into place, so a kill leaves the old state or the new one.
"""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
from filelock import FileLock

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import write_json
from leafgauge.core.folders import claim_folder
from leafgauge.core.number_maps import LEAF_MASKS
from leafgauge.labels.classes.class_file import CLASS_FILE
from leafgauge.measuring.masks import Masks
from leafgauge.photos.decode import open_photo
from leafgauge.results.corrections.classes import borrows_a_name, extended, masks_from_stored, to_stored
from leafgauge.results.corrections.files import IMAGES, MASKS, CorrectionFiles, PhotoCopy, are_alike
from leafgauge.results.corrections.record import RECORD_FILE, Record, State, read_record, write_record
from leafgauge.results.pictures import leaf_mask_png, mask_png, read_masks

CORRECTIONS = "corrections"


@dataclass(frozen=True)
class MaskFiles:
    """A correction's PNG files as they are kept, and the classes that it is kept in."""

    mask: bytes
    leaf_mask: bytes | None
    classes: Classes
    path: Path  # The mask was read from this file.

    def decoded(self) -> Masks:
        try:
            return read_masks(self.mask, self.leaf_mask)
        except (OSError, SyntaxError) as error:
            raise LeafgaugeError(f"{self.path} can't be read ({error}). Restore it from a backup.") from None


@dataclass(frozen=True)
class Corrections:
    results_folder: Path

    @property
    def path(self) -> Path:
        return Path(self.results_folder) / CORRECTIONS

    def states(self) -> dict[str, State]:
        """Each reviewed photo by name. One whose review was taken back is not listed."""
        return dict(read_record(self.path).photos)

    def state(self, name: str) -> State | None:
        return read_record(self.path).photos.get(name)

    def masks(self, name: str, classes: Classes, predicted: Masks | None = None) -> Masks | None:
        """The accepted or corrected masks in these classes, also of a photo that was excluded afterwards.

        `predicted`, the model's own, fills in what the correction can't say: the leaves where it marks
        none, and the kind of a lesion whose class the model lacks. Check `fits` first.
        """
        record = read_record(self.path)
        state = record.photos.get(name)
        if state is None or state.mask is None:
            return None
        return masks_from_stored(self.mask_files(name).decoded(), Classes(record.classes), classes, predicted)

    def is_disease_unchecked(self, name: str, classes: Classes) -> bool:
        """Whether a model with these classes, and not the reviewer, names some of this photo's lesions."""
        record = read_record(self.path)
        state = record.photos.get(name)
        if state is None or state.mask is None or record.classes == classes.names:
            return False
        return borrows_a_name(self.mask_files(name).decoded().class_map, Classes(record.classes), classes)

    def photo_path(self, name: str) -> Path:
        """The copy of an accepted or corrected photo."""
        return CorrectionFiles(self.path, name).find(IMAGES, read_record(self.path).photos[name])

    def fits(self, name: str, photo: np.ndarray) -> bool:
        """False if the mask was made for another photo of this name."""
        state = self.state(name)
        if state is None or state.likeness is None:
            return True
        if (state.likeness.height, state.likeness.width) != photo.shape[:2]:
            return False
        return are_alike(open_photo(self.photo_path(name), max_pixels=photo.size).pixels, photo)

    def mask_files(self, name: str) -> MaskFiles:
        record = read_record(self.path)
        files, state = CorrectionFiles(self.path, name), record.photos[name]
        leaf_mask = files.find(LEAF_MASKS, state).read_bytes() if state.has_leaf_mask else None
        path = files.find(MASKS, state)
        return MaskFiles(path.read_bytes(), leaf_mask, Classes(record.classes), path)

    def save(
        self,
        name: str,
        class_map: np.ndarray,
        classes: Classes,
        photo: np.ndarray | PhotoCopy,
        review: Literal["accepted", "corrected"] = "corrected",
        shown: np.ndarray | None = None,
        leaf_map: np.ndarray | None = None,
    ) -> State:
        """Keep a mask, with a copy of its upright RGB photo. It is on disk when this returns.

        `shown` is the mask that was painted over. Where it is unchanged, a pixel keeps its class on disk,
        even one that `classes` lacks. `leaf_map` is needed where the leaves are not the separate regions.
        """
        copy = photo if isinstance(photo, PhotoCopy) else PhotoCopy.of(photo)
        with self.locked() as record:
            before = record.photos.get(name)
            has_masks = any(state.mask for state in record.photos.values())
            kept = extended(Classes(record.classes), classes) if has_masks else classes
            stored, has_copy = to_stored(class_map, classes, kept), False
            if before and before.mask:
                has_copy = self.photo_path(name).read_bytes() == copy.content
                if shown is not None and kept != classes:
                    stored = np.where(shown == class_map, self.mask_files(name).decoded().class_map, stored)
            state = State(
                review,
                _next_revision(before),
                "model-labelled" if review == "accepted" else "corrected",
                copy.likeness,
                has_leaf_mask=leaf_map is not None,
            )
            files = CorrectionFiles(self.path, name)
            files.stage(MASKS, state, mask_png(stored, kept))
            if leaf_map is not None:
                files.stage(LEAF_MASKS, state, leaf_mask_png(leaf_map))
            if not has_copy:
                files.stage(IMAGES, state, copy.content, copy.suffix)
            self._commit(Record(classes=kept.names, photos=record.photos), name, state)
            return state

    def exclude(self, name: str, excluded: bool = True) -> State | None:
        """Take a photo out of the results and the labelled set, or put it back. Its mask is kept."""
        with self.locked() as record:
            before = record.photos.get(name)
            state: State | None = None
            if excluded:
                state = replace(before or State("excluded", 0), review="excluded")
            elif before and before.mask:
                state = replace(before, review=before.review_if_included)
            state = state and replace(state, revision=_next_revision(before))
            self._commit(record, name, state)
            return state

    def clear(self, name: str) -> None:
        """Take back a photo's review, and delete its mask."""
        with self.locked() as record:
            self._commit(record, name, None)

    def rename(self, name: str, new_name: str) -> None:
        """Let a review follow its photo."""
        with self.locked() as record:
            others = dict(record.photos)
            if (before := others.pop(name, None)) is None:
                return
            state = replace(before, revision=_next_revision(before))
            files = CorrectionFiles(self.path, new_name)
            earlier = CorrectionFiles(self.path, name).find_all(before)
            for kind, path in earlier.items():
                files.stage(kind, state, path.read_bytes(), path.suffix)
            self._commit(replace(record, photos=others), new_name, state)
            for kind, path in earlier.items():
                if not path.samefile(files.find(kind, state)):  # Some disks ignore letter case.
                    path.unlink()

    def identify(self, digests: Mapping[str, str | None]) -> None:
        """Note the content of reviewed photos, by which their reviews can follow them."""

        def updated(record: Record) -> dict[str, State]:
            return {
                name: replace(state, digest=digest)
                for name, digest in digests.items()
                if digest and (state := record.photos.get(name)) and state.digest != digest
            }

        if updated(read_record(self.path)):
            with self.locked() as record:
                write_record(
                    self.path, Record(classes=record.classes, photos=record.photos | updated(record))
                )

    def recover(self) -> None:
        """Finish a change that a kill cut short, so that the labelled set is whole."""
        if (self.path / RECORD_FILE).exists():
            with self.locked():
                pass

    @contextmanager
    def locked(self) -> Iterator[Record]:
        """Yield the record, with the last change in place. Meanwhile nobody else can make one."""
        if not (self.path / RECORD_FILE).exists():
            claim_folder(self.path, "review", [RECORD_FILE, CLASS_FILE, IMAGES, MASKS, LEAF_MASKS])
        with FileLock(self.path / ".lock"):
            record = read_record(self.path)
            self._settle(record)
            yield record

    def _settle(self, record: Record) -> None:
        if record.classes:
            write_json(self.path / CLASS_FILE, Classes(record.classes).as_json())
        if record.changed is not None:
            CorrectionFiles(self.path, record.changed).settle(record.photos.get(record.changed))

    def _commit(self, record: Record, name: str, state: State | None) -> None:
        photos = {other: known for other, known in record.photos.items() if other != name}
        if state:
            photos[name] = state
        record = Record(classes=record.classes, photos=photos, changed=name)
        write_record(self.path, record)
        self._settle(record)


def _next_revision(before: State | None) -> int:
    """Revisions come from the clock, so that none comes twice, even after a review was taken back."""
    return max(time.time_ns() // 1000, before.revision + 1 if before else 0)
