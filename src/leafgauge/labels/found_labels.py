"""What was found in one split's folders, before it is checked against the photos."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.coco_file import CocoIds
from leafgauge.labels.layout import Place, split_named
from leafgauge.labels.pairing import PhotoIndex, name_key
from leafgauge.labels.shapes import Outlines


@dataclass
class FoundLabels:
    place: Place
    photos: dict[str, Path]
    masks: dict[str, Path] = field(default_factory=dict)
    outlines: dict[str, Outlines] = field(default_factory=dict)
    declared: list[str] = field(default_factory=list)  # class names
    coco_ids: list[CocoIds] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)  # that hold a label file for each photo
    refused: dict[str, str] = field(default_factory=dict)  # why, by photo
    strays: list[str] = field(default_factory=list)  # labels without a photo
    notes: list[str] = field(default_factory=list)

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

    def add_listed(self, listed: Iterable[Outlines], index: PhotoIndex, *, is_shared: bool) -> None:
        """From a file of many photos. A name in it is looked up among the photos found, and never opened."""
        for outlines in listed:
            folders = name_key(outlines.entry).split("/")[:-1]
            split = outlines.split or next(filter(None, map(split_named, folders[::-1])), None)
            if is_shared and split not in (None, self.place.split):
                continue
            if name := index.find(outlines.entry):
                self.add(name, outlines)
            elif not is_shared:
                self.strays.append(f"{outlines.entry:.200} in {outlines.path}")
