"""The formats that `convert` writes. A new one is a class here and a line in WRITERS."""

import base64
import io
import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import yaml
from PIL import Image
from pycocotools import mask as coco_mask

from leafgauge.core.classes import Classes
from leafgauge.labels.classes.class_file import CLASS_FILE
from leafgauge.labels.classes.tool_lists import LABELME_LIST
from leafgauge.labels.formats.coco_segmentations import coco_rle
from leafgauge.labels.formats.labelme import drawn
from leafgauge.labels.formats.yolo import DATA_FILE
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.labels.shapes import Shape
from leafgauge.labels.writing.tracing import polygons_of, shapes_of


@dataclass(frozen=True)
class Target:
    """A photo, and its path in the converted set."""

    photo: LabelledPhoto
    folder: str  # It is `train/`, for example, or empty in a set without splits.
    stem: str  # The path below images/, without its suffix.
    suffix: str

    @property
    def photo_file(self) -> str:
        return f"{self.folder}images/{self.stem}{self.suffix}"


@dataclass(frozen=True)
class Writer(ABC):
    classes: Classes

    @abstractmethod
    def label_file(self, target: Target) -> str | None:
        """Return the path of a photo's label file, or None if a split's labels share one file."""

    @abstractmethod
    def label(self, target: Target) -> bytes: ...

    @abstractmethod
    def set_files(self, labelled: dict[str, list[tuple[Target, bytes]]]) -> dict[str, bytes]:
        """Return the files that belong to the whole set or to a split, by path.

        `labelled` has each split's photos, with those labels that have no file of their own.
        """


class MasksWriter(Writer):
    def label_file(self, target: Target) -> str:
        return f"{target.folder}masks/{target.stem}.png"

    def label(self, target: Target) -> bytes:
        return _png(target.photo.marks())

    def set_files(self, labelled: dict[str, list[tuple[Target, bytes]]]) -> dict[str, bytes]:
        return {CLASS_FILE: _json(self.classes.as_json(), indent=2)}


class CocoWriter(Writer):
    """Writes COCO with run lengths, which hold holes and single pixels exactly."""

    def label_file(self, target: Target) -> None:
        return None

    def label(self, target: Target) -> bytes:
        return _json([self._annotation(shape, target.photo.size_wh) for shape in shapes_of(target.photo)])

    def set_files(self, labelled: dict[str, list[tuple[Target, bytes]]]) -> dict[str, bytes]:
        return {f"{folder}annotations.json": self._file(photos) for folder, photos in labelled.items()}

    def _annotation(self, shape: Shape, photo_wh: tuple[int, int]) -> dict[str, Any]:
        origin_xy = shape.window[1].start, shape.window[0].start
        rle = coco_rle(shape.mask, origin_xy, photo_wh)
        return {
            "category_id": self.classes.names.index(shape.label),
            "segmentation": rle,
            "area": int(coco_mask.area(rle)),
            "bbox": [*origin_xy, *shape.mask.shape[::-1]],
            "iscrowd": 0,
        }

    def _file(self, photos: list[tuple[Target, bytes]]) -> bytes:
        images = []
        annotations: list[dict[str, Any]] = []
        for image_id, (target, label) in enumerate(photos, 1):
            width, height = target.photo.size_wh
            name = target.stem + target.suffix
            images.append({"id": image_id, "file_name": name, "width": width, "height": height})
            for annotation in json.loads(label):
                annotations.append({"id": len(annotations) + 1, "image_id": image_id, **annotation})
        categories = [{"id": index, "name": name} for index, name in enumerate(self.classes.names) if index]
        return _json(
            {
                "info": {},
                "licenses": [],
                "images": images,
                "annotations": annotations,
                "categories": categories,
            }
        )


class LabelMeWriter(Writer):
    def label_file(self, target: Target) -> str:
        return f"{target.folder}images/{target.stem}.json"

    def label(self, target: Target) -> bytes:
        shapes, size_wh = [], target.photo.size_wh
        for number, shape in enumerate(shapes_of(target.photo), 1):
            parts = self._parts(shape, size_wh)
            group = number if len(parts) > 1 else None
            shapes += [{"label": shape.label, **part, "group_id": group, "flags": {}} for part in parts]
        return _json(
            {
                "version": "5.4.0",  # This is the first version with mask shapes.
                "flags": {},
                "shapes": shapes,
                "imagePath": target.photo_file.rpartition("/")[2],
                "imageData": None,
                "imageHeight": size_wh[1],
                "imageWidth": size_wh[0],
            }
        )

    def set_files(self, labelled: dict[str, list[tuple[Target, bytes]]]) -> dict[str, bytes]:
        return {LABELME_LIST: "".join(f"{name}\n" for name in self.classes.names[1:]).encode()}

    def _parts(self, shape: Shape, photo_wh: tuple[int, int]) -> list[dict[str, Any]]:
        """Return editable polygons, or a mask shape if LabelMe would fill the polygons to other pixels."""
        parts = [{"shape_type": "polygon", "points": points.tolist()} for points in polygons_of(shape)]
        filled = drawn("", parts, photo_wh)
        if filled.window == shape.window and np.array_equal(filled.mask, shape.mask):
            return parts
        rows, columns = shape.window
        box = [[columns.start, rows.start], [columns.stop - 1, rows.stop - 1]]
        patch = base64.b64encode(_png(shape.mask.astype(np.uint8))).decode()
        return [{"shape_type": "mask", "points": box, "mask": patch}]


class YoloWriter(Writer):
    def label_file(self, target: Target) -> str:
        return f"{target.folder}labels/{target.stem}.txt"

    def label(self, target: Target) -> bytes:
        lines = []
        for shape in shapes_of(target.photo):
            for points in polygons_of(shape):
                # A point a quarter of the way into a pixel is read rightly both by rounding and by
                # truncating.
                shares = ((points + 0.25) / target.photo.size_wh).ravel().tolist()
                # This is far quicker than formatting one number at a time.
                numbers = " %.6f" * len(shares) % tuple(shares)
                lines.append(f"{self.classes.names.index(shape.label) - 1}{numbers}\n")
        return "".join(lines).encode()

    def set_files(self, labelled: dict[str, list[tuple[Target, bytes]]]) -> dict[str, bytes]:
        content: dict[str, Any] = {"train": None, "val": None}  # Ultralytics asks for both keys.
        content |= {folder.rstrip("/") or "train": f"{folder}images" for folder in labelled}
        content |= {"nc": len(self.classes.names) - 1, "names": dict(enumerate(self.classes.names[1:]))}
        return {DATA_FILE: yaml.safe_dump(content, sort_keys=False, allow_unicode=True).encode()}


WRITERS: dict[str, type[Writer]] = {
    "masks": MasksWriter,
    "coco": CocoWriter,
    "labelme": LabelMeWriter,
    "yolo": YoloWriter,
}


def _json(content: Any, indent: int | None = None) -> bytes:
    """Encode JSON as ASCII, since some tools open files in the system's own encoding."""
    return (json.dumps(content, indent=indent) + "\n").encode()


def _png(values: np.ndarray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(values).save(file, "PNG", compress_level=3)
    return file.getvalue()
