"""Label Studio's JSON export: a list of tasks, with positions in percent of the displayed photo."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import cv2
import numpy as np

from leafgauge.labels.formats.coco_segmentations import coco_shape
from leafgauge.labels.polygons import UNIT_CIRCLE, UNIT_SQUARE, PolygonOutlines, fault_of, rotated
from leafgauge.labels.shapes import MALFORMED, Shape, cropped_shape
from leafgauge.photos.file_types import PHOTO_SUFFIXES

_UPLOAD_PREFIX = re.compile("^[0-9a-f]{8}-")


@dataclass(frozen=True, kw_only=True)
class LabelStudioOutlines(PolygonOutlines):
    format = "Label Studio"
    brushes: tuple[tuple[str, bytes], ...] = ()  # Each is a label with its run-length encoded mask.

    def draw(self, name: str, photo_wh: tuple[int, int]) -> Iterator[Shape]:
        """Fill polygons by COCO's rule, so that Label Studio's JSON and COCO exports give the same mask."""
        stretch = self.stretch(photo_wh)
        for label, corners in zip(self.labels, self.polygons, strict=False):
            yield coco_shape(label, [(corners * stretch).ravel().tolist()], self.path, name, photo_wh)
        for label, packed in self.brushes:
            opacity = _unpacked(packed, tuple(map(int, self.stated_wh)))
            opacity = cv2.resize(opacity, photo_wh, interpolation=cv2.INTER_NEAREST_EXACT)
            yield cropped_shape(label, opacity > opacity.max() // 2)


def _unpacked(packed: bytes, size_wh: tuple[int, ...]) -> np.ndarray:
    """Decode a brush mask, which is the alpha channel of an RGBA canvas.

    After a header of bit widths, each run either repeats one value or lists several.
    """
    bits = io.StringIO(f"{int.from_bytes(packed):0{8 * len(packed)}b}")

    def read(count: int) -> int:
        return int(bits.read(count), 2)

    if read(32) != 4 * size_wh[0] * size_wh[1]:
        raise ValueError("a brush mask is not of the photo's size")
    value_bits, run_bits = read(5) + 1, [read(4) + 1 for _ in range(4)]
    values, start = np.zeros(4 * size_wh[0] * size_wh[1], np.uint8), 0
    while start < len(values):
        is_repeated, length = read(1), 1 + read(run_bits[read(2)])
        values[start : start + length] = [read(value_bits) for _ in range(1 if is_repeated else length)]
        start += length
    return values[3::4].reshape(size_wh[::-1]).copy()


def is_label_studio(content: Any) -> bool:
    match content:
        case [{"data": dict(), "annotations": list()}, *_]:
            return True
    return False


def names_before_upload(entry: str) -> tuple[str, ...]:
    """Return the names that a photo may have had before Label Studio imported it.

    Label Studio escapes the path, and puts eight hex digits before the name of an upload.
    """
    path = unquote(entry).replace("\\", "/").rpartition("?d=")[2].partition("?")[0]
    name = path.rpartition("/")[2]
    is_upload = "/upload/" in path or _UPLOAD_PREFIX.match(name)
    return (name, _UPLOAD_PREFIX.sub("", name)) if is_upload else (path,)


def label_studio_outlines(tasks: list[dict[str, Any]], path: Path) -> list[PolygonOutlines]:
    """Return each task's outlines.

    A task that nobody has submitted is left out, since its photo is not known to be healthy.
    """
    listed: list[PolygonOutlines] = []
    for task in tasks:
        done = [one for one in task["annotations"] if not one.get("was_cancelled")]
        if done := [one for one in done if one.get("ground_truth")] or done:
            texts = [text for text in task["data"].values() if isinstance(text, str)]
            photos = (t for t in texts if names_before_upload(t)[0].lower().endswith(tuple(PHOTO_SUFFIXES)))
            entry = next(photos, None) or texts[0]
            try:
                drawn = _drawn(done)
            except MALFORMED as error:
                drawn = {"fault": fault_of(error)}
            others = names_before_upload(entry)
            listed.append(
                LabelStudioOutlines(path=path, entry=entry, other_entries=others, is_stretched=True, **drawn)
            )
    return listed


def _drawn(annotations: list[dict[str, Any]]) -> dict[str, Any]:
    if len(annotations) > 1:
        raise ValueError(f"it has {len(annotations)} annotations. Keep one, or mark one as ground truth")
    regions: dict[Any, dict[str, Any]] = {}  # A shape and its label may be two results with one id.
    size_wh = (None, None)
    for number, result in enumerate(annotations[0]["result"]):
        if "original_width" in result:
            size_wh = result["original_width"], result["original_height"]
            regions.setdefault(result.get("id", number), {}).update(result["value"])
    outlined = [region for region in regions.values() if "rle" not in region]
    brushed = [region for region in regions.values() if "rle" in region]
    return {
        "stated_wh": size_wh,
        "labels": tuple(map(_label, outlined + brushed)),
        "polygons": tuple(_corners(region, np.array(size_wh, float) / 100) for region in outlined),
        "brushes": tuple((_label(region), bytes(list(region["rle"]))) for region in brushed),
    }


def _label(region: dict[str, Any]) -> str:
    labels = [label for key, given in region.items() if key.endswith("labels") for label in given]
    if len(set(labels)) != 1:
        raise ValueError(f"a shape has {len(labels)} labels. Give it one")
    return str(labels[0])


def _corners(region: dict[str, Any], percent_px: np.ndarray) -> np.ndarray:
    if "points" in region:
        return np.array(region["points"], float).reshape(-1, 2) * percent_px
    if "radiusX" in region:
        offsets = UNIT_CIRCLE * (region["radiusX"], region["radiusY"])
    elif "height" in region:
        offsets = UNIT_SQUARE * (region["width"], region["height"])
    else:
        raise ValueError("it has a key point, which has no area. Outline it")
    return percent_px * (region["x"], region["y"]) + rotated(offsets * percent_px, region.get("rotation", 0))
