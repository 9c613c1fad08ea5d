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


def cropped_shape(label: str, plane: np.ndarray, origin_xy: tuple[int, int] = (0, 0)) -> Shape:
    """`plane` is a part of the photo that starts at `origin_xy`."""
    x, y, width, height = cv2.boundingRect(np.ascontiguousarray(plane, np.uint8))
    left, top = origin_xy[0] + x, origin_xy[1] + y
    mask = plane[y : y + height, x : x + width].astype(bool)
    return Shape(label, mask, np.s_[top : top + height, left : left + width])


def number_text(value: Any) -> str:
    """One form for an id or a size, which tools write as 7, 7.0 or "7"."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def check_canvas(path: Path, stated_wh: tuple[Any, Any], name: str, photo_wh: tuple[int, int]) -> None:
    """Outlines drawn on another size of the photo would land in the wrong place."""
    if all(stated_wh) and tuple(map(number_text, stated_wh)) != tuple(map(str, photo_wh)):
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
            return [_drawn(key[0], parts, photo_wh) for key, parts in groups.items()]
        except (AttributeError, KeyError, OSError, OverflowError, TypeError, ValueError) as error:
            raise LeafgaugeError(f"{self.path} is not a LabelMe file ({error!r}). Save it again.") from None


def _drawn(label: str, parts: list[dict[str, Any]], photo_wh: tuple[int, int]) -> Shape:
    """On a canvas of the shape's own size, since a large photo may have hundreds."""
    outlines = [_points(part) for part in parts]
    corners = np.clip(np.concatenate(outlines), 0, photo_wh).astype(int)
    origin = corners.min(axis=0, initial=max(photo_wh))
    size = np.maximum(np.minimum(corners.max(axis=0, initial=0) + 2, photo_wh) - origin, 1)
    canvas = Image.new("L", size.tolist())
    pen = ImageDraw.Draw(canvas)
    for part, outline in zip(parts, outlines, strict=True):
        points, kind = (outline - origin).ravel().tolist(), part.get("shape_type")
        if kind == "circle":
            pen.ellipse(points, fill=1)
        elif kind == "rectangle":
            pen.rectangle(points, fill=1)
        elif kind == "mask":
            patch = Image.open(io.BytesIO(base64.b64decode(part["mask"]))).convert("L")
            canvas.paste(1, (int(points[0]), int(points[1])), patch.point([0] + [255] * 255))
        elif len(outline) >= 3 and kind != "points":  # a line strip is a polygon that was left open
            pen.polygon(points, fill=1)
    x, y = origin.tolist()
    return cropped_shape(label, np.asarray(canvas)[: photo_wh[1] - y, : photo_wh[0] - x], (x, y))


def _points(part: dict[str, Any]) -> np.ndarray:
    """A polygon's corners, or the top left and bottom right of any other shape."""
    points = np.array(part["points"], float).reshape(-1, 2)
    if not np.isfinite(points).all():
        raise ValueError("a point is not a number")
    if part.get("shape_type") == "circle":
        centre, rim = points
        return centre + np.linalg.norm(rim - centre) * np.array([[-1], [1]])
    if part.get("shape_type") in ("rectangle", "mask"):
        return np.array([points.min(axis=0), points.max(axis=0)])
    return points
