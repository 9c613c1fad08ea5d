"""The XML of "CVAT for images". Shapes are filled as CVAT's own mask export fills them, by COCO's rule."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

import numpy as np
from defusedxml import ElementTree

from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.formats.coco_segmentations import checked_runs, coco_shape, unrolled
from leafgauge.labels.polygons import UNIT_CIRCLE, UNIT_SQUARE, rotated
from leafgauge.labels.reading.layout import split_in
from leafgauge.labels.shapes import Outlines, Shape, checked_points, cropped_shape

_AREAS = ("polygon", "box", "ellipse", "mask")
_AREA_LABELS = ("any", "polygon", "rectangle", "ellipse", "mask")


@dataclass(frozen=True, kw_only=True)
class CvatOutlines(Outlines):
    format = "CVAT"
    elements: tuple[Element, ...]  # There is one for each of `labels`.
    passed_over: tuple[str, ...]  # The types of the photo's shapes that have no area, such as lines.

    def draw(self, name: str, photo_wh: tuple[int, int]) -> Iterator[Shape]:
        for label, element in zip(self.labels, self.elements, strict=True):
            if element.tag == "mask":
                yield _mask(label, element.attrib, photo_wh)
            else:
                corners = _corners(element, photo_wh).ravel().tolist()
                yield coco_shape(label, [corners], self.path, name, photo_wh)


def read_cvat(path: Path) -> tuple[list[CvatOutlines], list[str]] | None:
    """Return each image's shapes and the labels that the task declares, or None if the XML isn't CVAT's."""
    try:
        root = ElementTree.parse(path).getroot()
    except (ParseError, ValueError, LookupError) as error:
        # These include forbidden entities and unknown encodings.
        raise LeafgaugeError(f"{path} is not plain XML ({error!r:.100}). Export it again.") from None
    if root.tag != "annotations":
        return None
    if root.find("track") is not None:
        raise LeafgaugeError(f"{path} holds video tracks. Export it as 'CVAT for images'.")
    labels = root.iterfind("meta//labels/label")
    declared = [item.findtext("name", "") for item in labels if item.findtext("type", "any") in _AREA_LABELS]
    return [_outlines(image, path) for image in root.iterfind("image")], declared


def _outlines(image: Element, path: Path) -> CvatOutlines:
    areas = tuple(element for element in image if element.tag in _AREAS)
    name, subset = image.get("name", ""), image.get("subset", "")
    return CvatOutlines(
        path=path,
        # A CVAT project keeps each subset's photos in a folder.
        entry=f"{subset}/{name}" if subset else name,
        other_entries=(name,),
        split=split_in(subset),
        stated_wh=(image.get("width"), image.get("height")),
        labels=tuple(element.get("label", "") for element in areas),
        elements=areas,
        passed_over=tuple(element.tag for element in image if element.tag not in (*_AREAS, "tag")),
    )


def _mask(label: str, given: dict[str, str], photo_wh: tuple[int, int]) -> Shape:
    """Decode a CVAT mask, whose runs go along the rows of its bounding box."""
    left, top, width, height = (int(given[key]) for key in ("left", "top", "width", "height"))
    if not (0 <= left < left + width <= photo_wh[0] + 1 and 0 <= top < top + height <= photo_wh[1] + 1):
        raise ValueError("a mask lies outside the photo")
    plane = unrolled(checked_runs(given["rle"].split(","), width * height)).reshape(height, width)
    return cropped_shape(label, plane[: photo_wh[1] - top, : photo_wh[0] - left], (left, top))


def _corners(element: Element, photo_wh: tuple[int, int]) -> np.ndarray:
    given = element.attrib
    if element.tag == "polygon":
        return checked_points(given["points"].replace(";", ",").split(","), photo_wh)
    if element.tag == "box":
        start, end = checked_points([given[key] for key in ("xtl", "ytl", "xbr", "ybr")], photo_wh)
        centre, offsets = (start + end) / 2, (end - start) * (UNIT_SQUARE - 0.5)
    else:
        centre, radii = checked_points([given[key] for key in ("cx", "cy", "rx", "ry")], photo_wh)
        offsets = radii * UNIT_CIRCLE
    return centre + rotated(offsets, float(given.get("rotation", 0)))
