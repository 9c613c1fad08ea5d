"""A short look at a labelled set before training on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from leafgauge.core.classes import LEAF, Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.threads import in_threads
from leafgauge.core.words import count_of
from leafgauge.labels.checks.contact_sheet import SHEET_PHOTOS, contact_sheet
from leafgauge.labels.dataset import Dataset
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.labels.reading.photo_index import first_of

_NAMES_SHOWN = 10
_NEARLY_ALL = 0.9  # Lesions that cover more than this share of a photo are suspect.


@dataclass(frozen=True)
class _Counted:
    photo: LabelledPhoto
    class_px: np.ndarray  # The pixels of each class, or all 0 if the labels can't be read.
    error: str = ""


@dataclass(frozen=True)
class DataCheck:
    classes: Classes
    summary: str
    # For training and for validation, these count each class's photos and pixels.
    photo_counts: dict[str, list[int]]
    pixel_counts: dict[str, list[int]]
    problems: list[str]
    shown: list[LabelledPhoto]

    def lines(self) -> list[str]:
        names = self.classes.names
        width = max(map(len, names[1:]))
        rows = [f"  {name:<{width}}  {self._counts(index)}" for index, name in enumerate(names) if index]
        return [self.summary, *rows, *self.problems]

    def contact_sheet(self) -> np.ndarray:
        """Return an (H, W, 3) RGB picture of some photos of every class, with their labels outlined."""
        return contact_sheet(self.shown, self.classes)

    def _counts(self, index: int) -> str:
        return "; ".join(
            f"{side}: {count_of(self.photo_counts[side][index], 'photo')}, "
            f"{100 * px[index] / max(sum(px), 1):.2f} % of pixels"
            for side, px in self.pixel_counts.items()
        )


def check_dataset(
    dataset: Dataset, train: Sequence[LabelledPhoto], val: Sequence[LabelledPhoto]
) -> DataCheck:
    """Count and check every label of `train` and `val`. Test photos are only searched for duplicates."""
    classes = dataset.classes
    sides = {"training": list(in_threads(_counted, train)), "validation": list(in_threads(_counted, val))}
    pixels = {
        side: np.array([item.class_px for item in items], np.int64).reshape(-1, len(classes.names))
        for side, items in sides.items()
    }
    counted = [item for items in sides.values() for item in items]
    readable = [item for item in counted if not item.error]
    healthy = sum(not item.class_px[classes.first_disease :].any() for item in readable)
    summary = (
        f"Labels: {dataset.format}. {len(train)} training and {len(val)} validation photos, "
        f"{healthy} of them healthy."
    )
    if dataset.test:
        summary += f" The {len(dataset.test)} test photos are not used."
    photo_counts = {side: np.count_nonzero(px, axis=0).tolist() for side, px in pixels.items()}
    problems = [
        *dataset.notes,
        *(item.error for item in counted if item.error),
        *dataset.damaged_photos(),
        *_odd_labels(readable, classes),
        *_absent_classes(photo_counts, classes),
        *_leaks(dataset, train, val),
    ]
    pixel_counts = {side: px.sum(axis=0).tolist() for side, px in pixels.items()}
    return DataCheck(classes, summary, photo_counts, pixel_counts, problems, _varied(readable, classes))


def _counted(photo: LabelledPhoto) -> _Counted:
    count = len(photo.legend.classes.names)
    try:
        class_map = photo.marks()
    except LeafgaugeError as error:
        return _Counted(photo, np.zeros(count, np.int64), str(error))
    class_px = np.zeros(count, np.int64)
    for start in range(0, class_map.size, 2**24):  # OpenCV counts in float32, which is exact up to 2**24.
        part = class_map.reshape(1, -1)[:, start : start + 2**24]
        class_px += cv2.calcHist([part], [0], None, [count], [0, count]).ravel().astype(np.int64)
    return _Counted(photo, class_px)


def _odd_labels(counted: list[_Counted], classes: Classes) -> list[str]:
    names: dict[str, list[str]] = {}
    for item in counted:
        lesion_px = item.class_px[classes.first_disease :].sum()
        if classes.has_leaf and not item.class_px[LEAF]:
            problem = "Lesions but no leaf are marked in {}." if lesion_px else "No leaf is marked in {}."
            problem += " Outline any leaf there, also a healthy one, or the model learns it as background."
        elif lesion_px > _NEARLY_ALL * item.class_px.sum():
            problem = "Lesions cover nearly all of {}. Check that black and white aren't swapped."
        else:
            continue
        names.setdefault(problem, []).append(item.photo.name)
    return [problem.format(first_of(photos, _NAMES_SHOWN)) for problem, photos in names.items()]


def _absent_classes(photo_counts: dict[str, list[int]], classes: Classes) -> list[str]:
    problems = []
    for index, name in list(enumerate(classes.names))[1:]:
        if not photo_counts["training"][index]:
            problems.append(f"No training photo has {name!r}, so the model can't learn it.")
        elif not photo_counts["validation"][index]:
            problems.append(f"No validation photo has {name!r}, so its accuracy stays unknown.")
    return problems


def _leaks(dataset: Dataset, train: Sequence[LabelledPhoto], val: Sequence[LabelledPhoto]) -> list[str]:
    sides = {id(photo): side for side, part in enumerate((train, val, dataset.test)) for photo in part}
    problems = []
    for group in dataset.near_duplicates:
        learned, checked, tested, unused = (
            [photo.photo_path for photo in group if sides.get(id(photo), 3) == side] for side in range(4)
        )
        if tested and unused:
            problems.append(
                f"Left out: {first_of(unused, _NAMES_SHOWN)}, "
                f"a near-duplicate of the test photo {first_of(tested, 3)}."
            )
        if learned and checked:
            problems.append(
                f"The validation photo {first_of(checked, _NAMES_SHOWN)} is a near-duplicate of the "
                f"training photo {first_of(learned, 3)}, which flatters the model. Remove one."
            )
    return problems


def _varied(counted: list[_Counted], classes: Classes) -> list[LabelledPhoto]:
    """Pick photos from all over the set, as many for a rare disease as for a common one."""
    by_disease: dict[int, list[LabelledPhoto]] = {}
    for item in counted:
        lesions = item.class_px[classes.first_disease :]
        by_disease.setdefault(int(lesions.argmax()) if lesions.any() else -1, []).append(item.photo)
    shown: list[LabelledPhoto] = []
    for done, photos in enumerate(sorted(by_disease.values(), key=len)):
        share = min(len(photos), (SHEET_PHOTOS - len(shown)) // (len(by_disease) - done))
        shown += [photos[index * len(photos) // share] for index in range(share)]
    return shown
