"""What was found in one split's folders, before it is checked against the photos."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.formats.coco import CocoIds
from leafgauge.labels.reading.layout import SplitFolders, split_named
from leafgauge.labels.reading.photo_index import PhotoIndex, name_key, subfolder
from leafgauge.labels.shapes import Outlines


@dataclass
class FoundLabels:
    place: SplitFolders
    photos: dict[str, Path]
    masks: dict[str, Path] = field(default_factory=dict)
    outlines: dict[str, Outlines] = field(default_factory=dict)
    declared: list[str] = field(default_factory=list)  # The class names that the label files declare.
    coco_ids: list[CocoIds] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)  # The folders that hold one label file for each photo.
    refused: dict[str, str] = field(default_factory=dict)  # The reason why each refused photo can't be used.
    strays: list[str] = field(default_factory=list)  # The labels that have no photo.
    notes: list[str] = field(default_factory=list)
    # Subfolders with an images/ of their own, such as one for each disease, keyed by their photos' path
    # prefix.
    parts: dict[str, Path] = field(default_factory=dict)

    @property
    def homes(self) -> list[Path]:
        """The folders in which a class list may lie, nearest first."""
        return [*list(self.parts.values())[:1], *self.place.homes]

    def searched_folders(self) -> list[Path]:
        """Return the folders in which any new picture would be taken for a photo or a label.

        The set's own folder is not among them, since its search skips what leafgauge writes there.
        """
        return [*self.folders] if self.place.photos == self.place.base else [self.place.photos, *self.folders]

    def add(self, name: str, outlines: Outlines) -> None:
        earlier = self.outlines.setdefault(name, outlines)
        if earlier.path != outlines.path:
            raise LeafgaugeError(f"{earlier.path} and {outlines.path} both label {name}. Keep one there.")
        if earlier is not outlines:
            raise LeafgaugeError(
                f"{outlines.path} lists {earlier.entry!r:.80} and {outlines.entry!r:.80}, which could both "
                f"be {name}. List each photo once, with its folder."
            )

    def _is_beside_splits(self, folder: str) -> bool:
        """Whether `folder` lies beside the split folders, as that of a CVAT subset may."""
        photos = self.place.photos
        return self.place.base == self.place.root != photos.parent and bool(subfolder(photos.parent, folder))

    def add_listed(self, listed: Iterable[Outlines], index: PhotoIndex, *, is_shared: bool) -> None:
        """Add the entries of a file that labels many photos.

        A path in that file is only looked up among the photos already found, and is never opened.
        """
        for outlines in listed:
            folders = name_key(outlines.entry).split("/")[:-1]
            split = outlines.split or next(filter(None, map(split_named, folders[::-1])), None)
            if is_shared and split not in (None, self.place.split):
                continue
            if is_shared and split is None and folders and self._is_beside_splits(folders[0]):
                note = (
                    f"Left out, as {folders[0]!r} is not train, val or test: its photos in {outlines.path}."
                )
                if self.place.split == "train" and note not in self.notes:
                    self.notes.append(note)
                continue
            if name := next(filter(None, map(index.find, (outlines.entry, *outlines.other_entries))), None):
                self.add(name, outlines)
            elif not is_shared:
                self.strays.append(f"{outlines.entry:.200} in {outlines.path}")
