"""A folder of labelled photos, in any format. docs/reference/label-formats.md describes them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.threads import in_threads
from leafgauge.labels.checks.duplicates import look_of, near_duplicates
from leafgauge.labels.classes.class_file import Legend
from leafgauge.labels.classes.renames import Renames
from leafgauge.labels.classes.tool_lists import nearest
from leafgauge.labels.formats.coco import CocoIds
from leafgauge.labels.formats.masks import MASK_SUFFIXES
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.labels.reading.assembling import notes_on
from leafgauge.labels.reading.layout import SPLITS
from leafgauge.labels.reading.photo_index import PhotoIndex, files_below, first_of, without_suffix
from leafgauge.labels.reading.splits import SCORED_FIRST, labelled_splits, photos_by_split, review_notes
from leafgauge.labels.validation_split import GROUPS_FILE, listed_groups, related_photos, validation_names


@dataclass(frozen=True)
class Dataset:
    """A labelled set, as `read_dataset` returns it.

    Attributes:
        path: The set's folder.
        legend: The classes, and the mask value that stands for each.
        train: The training photos, or all the photos of a set without splits.
        val: The validation photos, if the set has val/.
        groups_file: The `groups.csv` that says which training photos belong together, if there is one.
        coco_ids: The ids of the COCO file that labels the `scored` photos, if there is one.
        test: The test photos, which `split` never uses.
        has_splits: Whether the set says which photos are for training, validation or testing.
        notes: Sentences on what was left out or assumed, and why.
        refused: How many photos were left out for a fault in them or their labels.
        left_out: The names of the training photos that were left out, for any reason.
        read_folders: The folders that were searched for photos or labels.

    Example:
        >>> data = read_dataset("my-set")
        >>> len(data.train), len(data.val), data.format
    """

    path: Path
    legend: Legend
    train: list[LabelledPhoto]
    val: list[LabelledPhoto]
    groups_file: Path | None = None
    coco_ids: CocoIds | None = None
    test: list[LabelledPhoto] = field(default_factory=list)
    has_splits: bool = True
    notes: list[str] = field(default_factory=list)
    refused: int = 0
    left_out: list[str] = field(default_factory=list)
    read_folders: list[Path] = field(default_factory=list)

    @property
    def classes(self) -> Classes:
        """The set's classes. `classes.names` has the name of each value in a class map."""
        return self.legend.classes

    @property
    def photos(self) -> list[LabelledPhoto]:
        """The photos of all the splits."""
        return [*self.train, *self.val, *self.test]

    @property
    def scored(self) -> list[LabelledPhoto]:
        """The photos that `evaluate` uses."""
        return self.val or self.test or self.train

    @property
    def scored_split(self) -> str:
        """The name of the split that `evaluate` uses: `val`, `test` or `all`."""
        return "val" if self.val else "test" if self.test else "all"

    @property
    def format(self) -> str:
        """The name of the labels' format, such as `masks` or `COCO`."""
        kinds = {"masks" if p.mask_path or not p.outlines else p.outlines.format for p in self.photos}
        return " and ".join(sorted(kinds))

    @property
    def instance_source(self) -> str:
        """A phrase that says where `load(instances=True)` gets its instances from."""
        used = [f"{photo.outlines.format} outlines" for photo in self.photos if photo.outlines]
        if not used:
            return "connected regions of the masks"
        kinds = " and ".join(sorted(set(used)))
        if not any(photo.mask_path for photo in self.photos):
            return kinds
        return (
            f"{kinds} for {len(used)} of {len(self.photos)} photos, "
            "and connected regions of the masks where nothing is outlined"
        )

    def files(self) -> list[Path]:
        """Return every photo and label file, once each."""
        held = ((p.photo_path, p.mask_path, p.outlines.path if p.outlines else None) for p in self.photos)
        return list(dict.fromkeys(path for paths in held for path in paths if path))

    def folders(self) -> list[Path]:
        """Return the folders that are searched for photos or labels."""
        return self.read_folders

    def groups(self) -> list[tuple[str, str]]:
        """Return the name and group of each training photo that groups.csv lists."""
        return listed_groups(self.groups_file, [photo.name for photo in self.train], self.left_out)

    @cached_property
    def _looks(self) -> list[np.ndarray | str]:
        return list(in_threads(look_of, self.photos))

    def damaged_photos(self) -> list[str]:
        """Return a sentence for each photo that can't be decoded."""
        return [look for look in self._looks if isinstance(look, str)]

    @cached_property
    def near_duplicates(self) -> list[list[LabelledPhoto]]:
        """Groups of photos that show the same picture, over all splits."""
        photos = self.photos
        return [[photos[index] for index in group] for group in near_duplicates(self._looks)]

    @cached_property
    def copies_of_test(self) -> list[LabelledPhoto]:
        """The training and validation photos that `split` leaves out, as test/ shows the same picture."""
        tested = set(map(id, self.test))
        groups = [g for g in self.near_duplicates if tested.intersection(map(id, g))] if tested else []
        return [photo for group in groups for photo in group if id(photo) not in tested]

    def split(self, seed: int = 0) -> tuple[list[LabelledPhoto], list[LabelledPhoto]]:
        """Divide the photos for training, leaving out any that repeat a test photo.

        Args:
            seed: Decides which fifth of the photos is for validation, if the set has no val/.

        Returns:
            The training photos and the validation photos.

        Example:
            >>> training, validation = read_dataset("my-set").split(seed=0)
        """
        if not self.train:
            raise LeafgaugeError(
                f"{self.path} has {self.scored_split}/ but no training photos. Add train/ beside it."
            )
        copies = set(map(id, self.copies_of_test))
        train, val = ([photo for photo in side if id(photo) not in copies] for side in (self.train, self.val))
        if not train:
            raise LeafgaugeError(f"Every training photo in {self.path} is also in test/. Add others.")
        if val:
            return train, val
        kept = set(map(id, train))
        alike = [[photo.name for photo in group if id(photo) in kept] for group in self.near_duplicates]
        held_out = validation_names(related_photos(train, self.groups(), alike), seed, self.path)
        return (
            [photo for photo in train if photo.name not in held_out],
            [photo for photo in train if photo.name in held_out],
        )


def read_dataset(
    path: str | Path,
    *,
    classes: Mapping[str, str] | None = None,
    skip_train: bool = False,
    only_copied: bool = False,
) -> Dataset:
    """Find a labelled set's files, in whatever format, and check that they fit together.

    Only a few photos and masks are decoded, unless no file names the masks' classes.

    Args:
        path: A folder of photos with masks, or with COCO, LabelMe, YOLO, CVAT, Label Studio or VIA labels. A
            results folder stands for its corrections.
        classes: New names for the labels' classes or mask values, such as `{"Blatt": "leaf"}`.
        skip_train: Whether to keep only the photos that `evaluate` scores.
        only_copied: Whether the labels will only be converted, so that mask values of unknown meaning may
            pass.

    Returns:
        The set, whose photos are read on request.

    Example:
        >>> data = read_dataset("my-set")
        >>> sample = data.train[0].load(instances=True)
        >>> sample.photo.shape, data.classes.names
    """
    path, searched, found = labelled_splits(Path(path).expanduser(), skip_train, only_copied)
    photos, has_splits = photos_by_split(found, path, only_copied, Renames(classes))
    training, kept = found.get("train") or found.get(None), {photo.name for photo in photos.get("train", [])}
    scored = next(split for split in SCORED_FIRST if split in photos)
    train, val, test = (
        photos.get(split, []) if split == scored or not skip_train else [] for split in SPLITS
    )
    sources = {photo.outlines.path for photo in photos[scored] if photo.outlines}
    coco_ids = [ids for split in (*SCORED_FIRST, None) if split in found for ids in found[split].coco_ids]
    return Dataset(
        path,
        photos[scored][0].legend,
        train,
        val,
        groups_file=nearest([training.place.base], GROUPS_FILE) if training else None,
        coco_ids=next((ids for ids in coco_ids if sources <= {ids.path}), None)
        or next((ids for ids in coco_ids if ids.path in sources), None),
        test=test,
        has_splits=has_splits,
        notes=[*review_notes(path), *(note for labels in searched.values() for note in notes_on(labels))],
        refused=sum(len(labels.refused) for labels in found.values()),
        left_out=[name for name in training.photos if name not in kept] if training else [],
        read_folders=[folder for labels in searched.values() for folder in labels.searched_folders()],
    )


def masks_of(photos: dict[str, Path], index: PhotoIndex, folder: Path) -> tuple[dict[str, Path], list[Path]]:
    """Return a mask for every photo, by the photo's name, and the masks in `folder` that fit none."""
    masks, spare = index.pair(files_below(folder, MASK_SUFFIXES))
    if missing := [name for name in photos if name not in masks]:
        raise LeafgaugeError(
            f"{first_of(photos[name] for name in missing)} has no mask: expected "
            f"{folder / without_suffix(missing[0])}.png. Every photo needs one, also a healthy leaf."
        )
    return masks, spare
