"""One photo of a labelled set, read on demand."""

import io
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from leafgauge.core.class_names import MAX_CLASSES
from leafgauge.core.classes import UNMARKED
from leafgauge.core.errors import LeafgaugeError, PhotoError
from leafgauge.core.number_maps import nearest_numbers
from leafgauge.labels.classes.class_file import Legend
from leafgauge.labels.classes.renames import IGNORE
from leafgauge.labels.formats.labelme import embedded_photo
from leafgauge.labels.formats.masks import read_mask
from leafgauge.labels.instances import instance_ids
from leafgauge.labels.sample import Sample
from leafgauge.labels.shapes import MALFORMED, Outlines, Shape, painted
from leafgauge.photos.decode import from_image, read_photo
from leafgauge.photos.orientation import UPRIGHT, orientation, turned, turned_size

_HEADER_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "GIF")


@dataclass(frozen=True)
class LabelledPhoto:
    name: str  # The path below images/, with its suffix.
    photo_path: Path  # It is the LabelMe file if the photo exists only inside that.
    mask_path: Path | None  # It is None if the photo has only outlines.
    size_wh: tuple[int, int]  # This is the size as displayed, after any EXIF rotation.
    legend: Legend
    outlines: Outlines | None = None
    turn: int = UPRIGHT  # The photo's EXIF orientation, if the labels were drawn on the unrotated pixels.

    def load(self, instances: bool = False) -> Sample:
        """Read the photo and its labels.

        Args:
            instances: Whether to number each leaf and lesion too.

        Returns:
            A sample with `photo`, `class_map`, `instance_ids` and `unmarked`.

        Example:
            >>> read_dataset("my-set").train[0].load().class_map
        """
        return self.labelled(self.photo(), instances)

    def photo(self) -> np.ndarray:
        return _decoded(self.photo_path)

    def class_map(self) -> np.ndarray:
        return self.maps(instances=False)[0]

    def labelled(self, photo: np.ndarray, instances: bool = False) -> Sample:
        """Do what `load` does, for a photo that has been decoded already."""
        class_map, ids, unmarked = self.planes(instances)
        if class_map.shape != photo.shape[:2]:  # The decoded size can differ from what the header said.
            raise LeafgaugeError(
                f"{self.photo_path} is {photo.shape[1]} x {photo.shape[0]} px as displayed, but its labels "
                f"are {class_map.shape[1]} x {class_map.shape[0]} px. Save the photo upright."
            )
        return Sample(photo, class_map, ids, unmarked)

    def maps(self, instances: bool) -> tuple[np.ndarray, np.ndarray | None]:
        """Return a `Sample`'s class map and instance ids, without decoding the photo."""
        return self.planes(instances)[:2]

    def marks(self) -> np.ndarray:
        """Return the class map as it was labelled, with UNMARKED where nothing is marked."""
        return turned(self._drawn(instances=False)[0], self.turn)

    def planes(self, instances: bool) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None]:
        """Return the class map, the instance ids, and the unmarked pixels if there are any."""
        classes, unmarked = self.legend.classes, None
        class_map, shapes = self._drawn(instances)
        if len(classes.names) < MAX_CLASSES and class_map.max() == UNMARKED:
            unmarked = turned(class_map, self.turn) == UNMARKED
            numbers = class_map + np.uint8(1)  # UNMARKED wraps round to 0, which `nearest_numbers` fills.
            class_map = (nearest_numbers(numbers) - 1).astype(np.uint8) if numbers.any() else numbers
        ids = turned(instance_ids(class_map, classes, shapes, self.name), self.turn) if instances else None
        return turned(class_map, self.turn), ids, unmarked

    def _drawn(self, instances: bool) -> tuple[np.ndarray, list[Shape]]:
        """Return the class map before any EXIF turn, and the shapes that tell instances apart."""
        canvas_wh, renames = turned_size(self.size_wh, self.turn), self.legend.renames
        shapes: list[Shape] = []
        if self.outlines and (instances or not self.mask_path):
            shapes = self.outlines.shapes(self.name, canvas_wh)
            names = {label: renames.applied(label) for label in {shape.label for shape in shapes}}
            shapes = [replace(shape, label=names[shape.label]) for shape in shapes]
        if self.mask_path:
            class_map = read_mask(self.mask_path, self.legend)
            shapes = [shape for shape in shapes if shape.is_instance]
        else:
            class_map = painted(shapes, self.legend.classes, canvas_wh)
        return class_map, [shape for shape in shapes if shape.label != IGNORE]

    def preview(self, side_px: int) -> np.ndarray:
        """Return the photo with a longer side of `side_px`. A JPEG is decoded at reduced size, for speed."""
        try:
            with Image.open(photo_file(self.photo_path), formats=["JPEG"]) as image:
                image.draft("RGB", (side_px, side_px))
                pixels = turned(np.asarray(image.convert("RGB")), orientation(image))
        except MALFORMED:
            pixels = self.photo()
        size = [max(1, round(side * side_px / max(self.size_wh))) for side in self.size_wh]
        return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def photo_file(path: Path) -> Path | io.BytesIO:
    return embedded_photo(path) if path.suffix.lower() == ".json" else path


def photo_header(path: Path) -> tuple[tuple[int, int], int]:
    """Return the size as displayed and the EXIF orientation, from the header where that is enough."""
    try:
        with Image.open(photo_file(path), formats=_HEADER_FORMATS) as image:
            turn = orientation(image, header_only=True)
            is_turned_already = image.format == "TIFF"
            return image.size if is_turned_already else turned_size(image.size, turn), turn
    except Exception:  # The full decoder reads more formats, and explains a damaged file.
        height, width = _decoded(path).shape[:2]
        return (width, height), UPRIGHT


def _decoded(path: Path) -> np.ndarray:
    file = photo_file(path)
    try:
        if isinstance(file, Path):
            return read_photo(file)
        return from_image(Image.open(file, formats=_HEADER_FORMATS)).pixels
    except (PhotoError, *MALFORMED) as error:
        if isinstance(file, Path):
            raise PhotoError(f"In {path.parent}: {error}") from None
        raise PhotoError(f"The photo inside {path} can't be read. Save it again from LabelMe.") from None
