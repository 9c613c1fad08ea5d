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
    declared: list[str] = field(default_factory=list)  # class names
    coco_ids: list[CocoIds] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)  # that hold a label file for each photo
    refused: dict[str, str] = field(default_factory=dict)  # why, by photo
    strays: list[str] = field(default_factory=list)  # labels without a photo
    notes: list[str] = field(default_factory=list)
    # Subfolders with an images/ of their own, such as one for each disease, by how their photos' names start.
    parts: dict[str, Path] = field(default_factory=dict)

    @property
    def homes(self) -> list[Path]:
        """Where the classes may be named, nearest first."""
        return [*list(self.parts.values())[:1], *self.place.homes]

    def searched_folders(self) -> list[Path]:
        """Where photos lie in the set's own folder, its search passes over what leafgauge writes there."""
        return [self.place.photos] * (self.place.photos != self.place.base) + self.folders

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
        """As the folder of a CVAT subset may be."""
        photos = self.place.photos
        return self.place.base == self.place.root != photos.parent and bool(subfolder(photos.parent, folder))

    def add_listed(self, listed: Iterable[Outlines], index: PhotoIndex, *, is_shared: bool) -> None:
        """From a file of many photos. A name in it is looked up among the photos found, and never opened."""
        for outlines in listed:
            folders = name_key(outlines.entry).split("/")[:-1]
            split = outlines.split or next(filter(None, map(split_named, folders[::-1])), None)
            if is_shared and split not in (None, self.place.split):
                continue
            if is_shared and split is None and folders and self._is_beside_splits(folders[0]):
                note = (
                    f"Left out, as {folders[0]!r} is not train, val or test: its photos in {outlines.path}."
                )
                self.notes += [note] * (self.place.split == "train" and note not in self.notes)
                continue
            if name := next(filter(None, map(index.find, (outlines.entry, *outlines.other_entries))), None):
                self.add(name, outlines)
            elif not is_shared:
                self.strays.append(f"{outlines.entry:.200} in {outlines.path}")
