"""One photo of a labelled set, read on demand."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from leafgauge.core.errors import PhotoError
from leafgauge.labels.class_file import Legend
from leafgauge.labels.coco_file import CocoOutlines
from leafgauge.labels.instances import instance_ids
from leafgauge.labels.masks import check_fit, read_mask
from leafgauge.labels.sample import Sample
from leafgauge.labels.shapes import LabelMeFile
from leafgauge.photos.decode import read_photo

_QUARTER_TURNS = (5, 6, 7, 8)  # EXIF orientations


@dataclass(frozen=True)
class LabelledPhoto:
    name: str  # the path below images/, with its suffix
    photo_path: Path
    mask_path: Path
    size_wh: tuple[int, int]  # as displayed
    legend: Legend
    outlines: LabelMeFile | CocoOutlines | None = None

    def load(self, instances: bool = False) -> Sample:
        return self.labelled(self.photo(), instances)

    def photo(self) -> np.ndarray:
        return _decoded(self.photo_path)

    def class_map(self) -> np.ndarray:
        return read_mask(self.mask_path, self.legend)

    def labelled(self, photo: np.ndarray, instances: bool = False) -> Sample:
        """`load`, for a photo that has been decoded already."""
        class_map = self.class_map()
        if class_map.shape != photo.shape[:2]:  # the header didn't tell the whole story
            check_fit(self.mask_path, self.photo_path, (photo.shape[1], photo.shape[0]))
        if not instances:
            return Sample(photo, class_map)
        shapes = self.outlines.shapes(self.name, self.size_wh) if self.outlines else []
        return Sample(photo, class_map, instance_ids(class_map, self.legend.classes, shapes, self.name))


def displayed_size(path: Path) -> tuple[int, int]:
    """Width and height after EXIF rotation, from the header where that is enough."""
    try:
        with Image.open(path) as image:
            # Pillow has turned a TIFF's size already, and would decode a PNG in search of EXIF.
            if "exif" in image.info and image.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS:
                return image.height, image.width
            return image.size
    except Exception:  # the decoder reads more formats, and has the words for a damaged file
        height, width = _decoded(path).shape[:2]
        return width, height


def _decoded(path: Path) -> np.ndarray:
    try:
        return read_photo(path)
    except PhotoError as error:
        raise PhotoError(f"In {path.parent}: {error}") from None
