"""YOLO segmentation: a text file for each photo, with a class and a polygon on each line."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml

from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.classes.class_file import read_text
from leafgauge.labels.reading.photo_index import child
from leafgauge.labels.shapes import Outlines, Shape, cropped_shape

DATA_FILE = "data.yaml"
_OVERHANG = 0.25  # A point may lie outside the photo by this share of its side.


class UnnamedClassError(LeafgaugeError):
    """A class number has no name. This stops the whole set, since skipping its photos would hide a class."""


@dataclass(frozen=True, kw_only=True)
class YoloOutlines(Outlines):
    format = "YOLO"
    polygons: tuple[np.ndarray, ...]  # Each is (n, 2), in shares of the photo's width and height.

    def draw(self, name: str, photo_wh: tuple[int, int]) -> Iterator[Shape]:
        """Fill the polygons as Ultralytics does: a corner is a pixel, and belongs to the shape."""
        for label, shares in zip(self.labels, self.polygons, strict=True):
            corners = np.clip(np.rint(shares * photo_wh), 0, np.subtract(photo_wh, 1)).astype(np.int32)
            x, y, width, height = cv2.boundingRect(corners)
            plane = cv2.fillPoly(np.zeros((height, width), np.uint8), [corners], (1,), offset=(-x, -y))
            yield cropped_shape(label, plane, (x, y))


def read_yolo(path: Path, names: dict[int, str]) -> YoloOutlines:
    labels, polygons = [], []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        try:
            if fields := line.split():
                class_id, polygon = _row(fields)
                labels.append(names[class_id])
                polygons.append(polygon)
        except ValueError as error:
            raise LeafgaugeError(f"{path}, line {number}, {error}.") from None
        except KeyError:
            raise UnnamedClassError(
                f"{path}, line {number}, has the class {fields[0]:.20}, which has no name. "
                f"List it in {DATA_FILE}."
            ) from None
    return YoloOutlines(path=path, labels=tuple(labels), polygons=tuple(polygons))


def _row(fields: list[str]) -> tuple[int, np.ndarray]:
    try:
        numbers = np.array(fields, float)
    except ValueError:
        raise ValueError("is not a class number followed by x y pairs. Export it again") from None
    if len(numbers) == 5:
        raise ValueError("is a box, which has no true area. Export YOLO segmentation, not detection")
    if len(numbers) < 7 or len(numbers) % 2 == 0:
        raise ValueError("is no polygon of three or more x y pairs, or ends in a model's score")
    if not (np.abs(numbers[1:] - 0.5) <= 0.5 + _OVERHANG).all():
        raise ValueError("has points outside 0 to 1. Divide them by the photo's width and height")
    if not numbers[0].is_integer():
        raise ValueError("doesn't start with a class number. Export it again")
    return int(numbers[0]), numbers[1:].reshape(-1, 2)


def find_data_file(folders: list[Path]) -> tuple[Path, dict[str, Any]] | None:
    """Return the nearest YAML file that names classes, and its content with every value as text."""
    for folder in folders:
        usual = child(folder, DATA_FILE)
        paths = [usual] if usual else sorted([*folder.glob("[!.]*.yaml"), *folder.glob("[!.]*.yml")])
        found = [(path, content) for path in paths if path.is_file() and "names" in (content := _read(path))]
        if len(found) > 1:
            raise LeafgaugeError(f"{found[0][0]} and {found[1][0]} both name classes. Call one {DATA_FILE}.")
        if found:
            return found[0]
    return None


def yolo_names(path: Path, content: dict[str, Any]) -> dict[int, str]:
    names = content["names"]
    names = {str(number): name for number, name in enumerate(names)} if isinstance(names, list) else names
    if isinstance(names, dict) and all(
        key.isdecimal() and len(key) < 6 and isinstance(name, str) for key, name in names.items()
    ):
        return dict(sorted((int(key), name) for key, name in names.items()))
    raise LeafgaugeError(f"{path} should list the classes as in 'names: [leaf, rust]'.")


def _read(path: Path) -> dict[str, Any]:
    try:
        # This loader builds no objects and expands no merges, and leaves a class called `no` as text.
        content = yaml.load(read_text(path), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        raise LeafgaugeError(f"{path} is not valid YAML: {' '.join(str(error).split()):.160}.") from None
    return content if isinstance(content, dict) else {}
