"""The json of the VGG Image Annotator, versions 1 and 2: an export or a saved project."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from leafgauge.core.class_names import class_key
from leafgauge.labels.formats.labelme import drawn
from leafgauge.labels.polygons import UNIT_CIRCLE, UNIT_SQUARE, PolygonOutlines, fault_of, rotated
from leafgauge.labels.shapes import MALFORMED, Shape

_CLASS_ATTRIBUTES = ("class", "label", "category", "type", "name")


@dataclass(frozen=True, kw_only=True)
class ViaOutlines(PolygonOutlines):
    format = "VIA"

    def draw(self, name: str, photo_wh: tuple[int, int]) -> Iterator[Shape]:
        """Fill the shapes as LabelMe does: a corner is a pixel, and belongs to the shape."""
        for label, corners in zip(self.labels, self.polygons, strict=True):
            yield drawn(label, [{"points": np.rint(corners)}], photo_wh)


def via_images(content: Any) -> list[dict[str, Any]]:
    """Return the image entries of a VIA file, or nothing if the JSON is another tool's."""
    images = content.get("_via_img_metadata", content) if isinstance(content, dict) else content
    images = _listed(images) if isinstance(images, dict | list) else []
    is_via = all(isinstance(image, dict) and {"filename", "regions"} <= image.keys() for image in images)
    return images if is_via else []


def via_outlines(images: list[dict[str, Any]], path: Path) -> list[PolygonOutlines]:
    regions = [_listed(image["regions"]) for image in images]
    attribute = _class_attribute([region for some in regions for region in some])
    listed: list[PolygonOutlines] = []
    for image, some in zip(images, regions, strict=True):
        try:
            shapes: dict[str, Any] = {
                "labels": tuple(_label(region, attribute) for region in some),
                "polygons": tuple(_corners(region["shape_attributes"]) for region in some),
            }
        except MALFORMED as error:
            shapes = {"fault": fault_of(error)}
        listed.append(ViaOutlines(path=path, entry=str(image["filename"]), **shapes))
    return listed


def _listed(items: Any) -> list[Any]:
    return list(items.values() if isinstance(items, dict) else items)


def _class_attribute(regions: list[dict[str, Any]]) -> str | None:
    """Find the attribute that holds the class, which VIA's users name freely.

    Return None if there is none.
    """
    used = {key for region in regions for key, value in region.get("region_attributes", {}).items() if value}
    usual = [key for key in used if class_key(key) in _CLASS_ATTRIBUTES]
    usual = [key for key in usual if class_key(key) == "class"] or usual
    if len(chosen := usual or sorted(used)) > 1:
        raise ValueError(f"its regions have the attributes {', '.join(sorted(chosen))}: call one 'class'")
    return chosen[0] if chosen else None


def _label(region: dict[str, Any], attribute: str | None) -> str:
    value = region.get("region_attributes", {}).get(attribute) if attribute else "lesion"
    labels = [key for key, is_ticked in value.items() if is_ticked] if isinstance(value, dict) else [value]
    if len(labels) != 1 or labels[0] in (None, ""):
        raise ValueError(f"a shape has no {attribute!r}, or several. Give it one")
    return str(labels[0])


def _corners(shape: dict[str, Any]) -> np.ndarray:
    def numbers(*keys: str) -> np.ndarray:
        return np.array([shape[key] for key in keys], float)

    match shape["name"]:
        case "polygon" | "polyline":
            return numbers("all_points_x", "all_points_y").T
        case "rect":
            return UNIT_SQUARE * (numbers("width", "height") - 1) + numbers("x", "y")
        case "circle":
            return UNIT_CIRCLE * numbers("r") + numbers("cx", "cy")
        case "ellipse":
            degrees = np.degrees(float(shape.get("theta", 0)))
            return rotated(UNIT_CIRCLE * numbers("rx", "ry"), degrees) + numbers("cx", "cy")
    raise ValueError(f"it has a {shape['name']!r:.30}, which has no area. Outline it")
