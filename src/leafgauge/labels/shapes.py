"""Outlines of single leaves and lesions, from LabelMe and COCO files."""

import base64
import io
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw

from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.class_file import read_json


@dataclass(frozen=True)
class Shape:
    label: str
    mask: np.ndarray  # boolean, only as large as the shape needs
    window: tuple[slice, slice]  # where it lies in the photo


def cropped_shape(label: str, plane: np.ndarray) -> Shape:
    x, y, width, height = cv2.boundingRect(np.ascontiguousarray(plane, np.uint8))
    window = np.s_[y : y + height, x : x + width]
    return Shape(label, plane[window].astype(bool), window)


def check_canvas(path: Path, stated_wh: tuple[Any, Any], name: str, photo_wh: tuple[int, int]) -> None:
    """Outlines drawn on another size of the photo would land in the wrong place."""
    if all(stated_wh) and stated_wh != photo_wh:
        raise LeafgaugeError(
            f"{path} outlines {name} at {stated_wh[0]} x {stated_wh[1]} px, but the photo is "
            f"{photo_wh[0]} x {photo_wh[1]} px. Export the outlines at the photo's size."
        )


@dataclass(frozen=True)
class LabelMeFile:
    path: Path

    def shapes(self, name: str, photo_wh: tuple[int, int]) -> list[Shape]:
        content = read_json(self.path)
        try:
            check_canvas(self.path, (content.get("imageWidth"), content.get("imageHeight")), name, photo_wh)
            groups = defaultdict(list)  # parts of one object share a label and a group id
            for number, shape in enumerate(content["shapes"]):
                group = shape.get("group_id")
                groups[str(shape["label"]), group, number if group is None else None].append(shape)
            return [cropped_shape(key[0], _drawn(parts, photo_wh)) for key, parts in groups.items()]
        except (AttributeError, KeyError, OSError, OverflowError, TypeError, ValueError) as error:
            raise LeafgaugeError(f"{self.path} is not a LabelMe file ({error!r}). Save it again.") from None


def _drawn(parts: list[dict[str, Any]], photo_wh: tuple[int, int]) -> np.ndarray:
    canvas = Image.new("L", photo_wh)
    pen = ImageDraw.Draw(canvas)
    for part in parts:
        points = np.array(part["points"], float).reshape(-1, 2)
        kind = part.get("shape_type")
        if kind == "circle":
            centre, rim = points
            pen.circle(centre.tolist(), float(np.linalg.norm(rim - centre)), fill=1)
        elif kind == "rectangle":
            pen.rectangle([*points.min(axis=0), *points.max(axis=0)], fill=1)
        elif kind == "mask":
            patch = Image.open(io.BytesIO(base64.b64decode(part["mask"]))).convert("L")
            canvas.paste(1, (int(points[0, 0]), int(points[0, 1])), patch.point([0] + [255] * 255))
        elif len(points) >= 3 and kind != "points":  # a line strip is a polygon that was left open
            pen.polygon(points.ravel().tolist(), fill=1)
    return np.asarray(canvas)
