"""Label Studio's JSON export: a list of tasks, with positions in percent of the displayed photo."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from leafgauge.labels.polygons import UNIT_CIRCLE, UNIT_SQUARE, PolygonOutlines, rotated
from leafgauge.labels.segmentations import coco_shape
from leafgauge.labels.shapes import MALFORMED, Shape
from leafgauge.photos.kinds import PHOTO_SUFFIXES

_UPLOAD_PREFIX = re.compile("^[0-9a-f]{8}-")


@dataclass(frozen=True, kw_only=True)
class LabelStudioOutlines(PolygonOutlines):
    format = "Label Studio"

    def draw(self, name: str, photo_wh: tuple[int, int]) -> Iterator[Shape]:
        """By COCO's rule, so that both of Label Studio's exports give one mask."""
        stretch = self.stretch(photo_wh)
        for label, corners in zip(self.labels, self.polygons, strict=True):
            yield coco_shape(label, [(corners * stretch).ravel().tolist()], self.path, name, photo_wh)


def is_label_studio(content: Any) -> bool:
    match content:
        case [{"data": dict(), "annotations": list()}, *_]:
            return True
    return False


def names_before_upload(entry: str) -> tuple[str, ...]:
    """Label Studio escapes a photo's path, and puts eight hex digits before the name of an upload."""
    path = unquote(entry).replace("\\", "/").rpartition("?d=")[2].partition("?")[0]
    name = path.rpartition("/")[2]
    is_upload = "/upload/" in path or _UPLOAD_PREFIX.match(name)
    return (name, _UPLOAD_PREFIX.sub("", name)) if is_upload else (path,)


def label_studio_outlines(tasks: list[dict[str, Any]], path: Path) -> list[PolygonOutlines]:
    """A task that nobody has submitted is left out, since its photo is not known to be healthy."""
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
                drawn = {"fault": str(error) if type(error) is ValueError else f"a shape lacks {error}"}
            others = names_before_upload(entry)
            listed.append(
                LabelStudioOutlines(path=path, entry=entry, other_entries=others, is_stretched=True, **drawn)
            )
    return listed


def _drawn(annotations: list[dict[str, Any]]) -> dict[str, Any]:
    if len(annotations) > 1:
        raise ValueError(f"it has {len(annotations)} annotations. Keep one, or mark one as ground truth")
    regions: dict[Any, dict[str, Any]] = {}  # a shape and its label may be two results with one id
    size_wh = (None, None)
    for number, result in enumerate(annotations[0]["result"]):
        if "original_width" in result:
            size_wh = result["original_width"], result["original_height"]
            regions.setdefault(result.get("id", number), {}).update(result["value"])
    polygons = tuple(_corners(region, np.array(size_wh, float) / 100) for region in regions.values())
    return {"stated_wh": size_wh, "polygons": polygons, "labels": tuple(map(_label, regions.values()))}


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
        raise ValueError("it has brush strokes or key points. Use polygons, or export brush strokes as COCO")
    return percent_px * (region["x"], region["y"]) + rotated(offsets * percent_px, region.get("rotation", 0))
