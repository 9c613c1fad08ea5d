"""LabelMe json, one file for each photo. Shapes are filled as LabelMe's own export fills them."""

import base64
import io
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from leafgauge.core.errors import LeafgaugeError, PhotoError
from leafgauge.labels.classes.class_file import read_json
from leafgauge.labels.shapes import MALFORMED, Outlines, Shape, check_canvas, checked_points, cropped_shape

_LINE_PX = 10
_POINT_RADIUS_PX = 5
_STROKES = ("line", "linestrip", "point", "points")
_CLOSED_GAP = 0.05  # A line strip counts as closed if its ends are within this share of its length.


@dataclass(frozen=True, kw_only=True)
class LabelMeFile(Outlines):
    """One LabelMe file. It is read again for every use, since it may embed the whole photo."""

    format = "LabelMe"

    def draw(self, name: str, photo_wh: tuple[int, int]) -> Iterator[Shape]:
        content = read_json(self.path)
        check_canvas(self.path, _stated_size(content), name, photo_wh)
        groups = defaultdict(list)  # The parts of one object share a label and a group id.
        for number, shape in enumerate(content["shapes"]):
            group = shape.get("group_id")
            groups[str(shape["label"]), group, number if group is None else None].append(shape)
        return (drawn(key[0], parts, photo_wh) for key, parts in groups.items())


def is_labelme(content: Any) -> bool:
    return isinstance(content, dict) and "shapes" in content


def labelme_outlines(content: dict[str, Any], path: Path) -> LabelMeFile:
    try:
        if not isinstance(content["shapes"], list):
            raise TypeError("its shapes are no list")
        if any(shape["label"] in (None, "") for shape in content["shapes"]):
            raise ValueError("a shape has no label")
        labels = tuple(str(shape["label"]) for shape in content["shapes"])
    except MALFORMED as error:
        raise LeafgaugeError(f"{path} is not a LabelMe file ({error!r:.80}). Save it again.") from None
    entry = str(content.get("imagePath") or "")
    return LabelMeFile(path=path, labels=labels, stated_wh=_stated_size(content), entry=entry)


def embedded_photo(path: Path) -> io.BytesIO:
    try:
        return io.BytesIO(base64.b64decode(read_json(path)["imageData"]))
    except MALFORMED:
        raise PhotoError(f"The photo inside {path} is damaged. Save it again from LabelMe.") from None


def drawn(label: str, parts: list[dict[str, Any]], photo_wh: tuple[int, int]) -> Shape:
    """Fill a shape on a canvas of its own size, since a large photo may have hundreds of shapes."""
    outlines = [_outline(part, photo_wh) for part in parts]
    corners = np.concatenate([points for _, points in outlines])
    if not len(corners):
        return cropped_shape(label, np.zeros((1, 1), np.uint8))
    origin = np.clip(corners.min(axis=0) - _LINE_PX, 0, np.subtract(photo_wh, 1)).astype(int)
    end = np.clip(corners.max(axis=0) + _LINE_PX, origin + 1, photo_wh).astype(int)
    canvas = Image.new("L", (end - origin).tolist())
    for part, (kind, points) in zip(parts, outlines, strict=True):
        _fill(canvas, kind, points - origin, part, photo_wh)
    shape = cropped_shape(label, np.asarray(canvas), tuple(origin.tolist()))
    return replace(shape, is_instance=any(kind not in _STROKES for kind, _ in outlines))


def _stated_size(content: dict[str, Any]) -> tuple[Any, Any]:
    return content.get("imageWidth"), content.get("imageHeight")


def _outline(part: dict[str, Any], photo_wh: tuple[int, int]) -> tuple[str, np.ndarray]:
    """Return a shape's type and points. For a circle, rectangle or mask, these are its box's two corners."""
    kind, points = part.get("shape_type") or "polygon", checked_points(part["points"], photo_wh)
    if kind == "circle":
        centre, rim = points
        return kind, centre + np.linalg.norm(rim - centre) * np.array([[-1], [1]])
    if kind in ("rectangle", "mask"):
        return kind, np.array([points.min(axis=0), points.max(axis=0)])
    if kind == "linestrip" and len(points) > 3:
        length = np.linalg.norm(np.diff(points, axis=0), axis=1).sum()
        if np.linalg.norm(points[0] - points[-1]) <= _CLOSED_GAP * length:  # It was drawn round a lesion.
            return "polygon", points
    return kind, points


def _fill(
    canvas: Image.Image, kind: str, points: np.ndarray, part: dict[str, Any], photo_wh: tuple[int, int]
) -> None:
    pen, flat = ImageDraw.Draw(canvas), points.ravel().tolist()
    if kind == "circle":
        pen.ellipse(flat, fill=1)
    elif kind == "rectangle":
        pen.rectangle(flat, fill=1)
    elif kind in ("polygon", "oriented_rectangle", "rotation"):
        if len(points) >= 3:
            pen.polygon(flat, fill=1)
    elif kind in ("line", "linestrip"):
        pen.line(flat, fill=1, width=_LINE_PX)
    elif kind in ("point", "points"):
        for point in points:
            pen.ellipse([*(point - _POINT_RADIUS_PX), *(point + _POINT_RADIUS_PX)], fill=1)
    elif kind == "mask":
        patch = Image.open(io.BytesIO(base64.b64decode(part["mask"])), formats=["PNG"])
        if patch.width > photo_wh[0] + 1 or patch.height > photo_wh[1] + 1:
            raise ValueError("a mask is larger than the photo")
        canvas.paste(1, (int(flat[0]), int(flat[1])), patch.convert("L").point([0] + [255] * 255))
    else:
        raise ValueError(f"LabelMe has no shape of the type {kind}")
