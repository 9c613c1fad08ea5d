"""COCO json: a set's own labels, or another tool's results."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.formats.coco_segmentations import coco_shape
from leafgauge.labels.formats.label_studio import names_before_upload
from leafgauge.labels.shapes import Outlines, Shape, number_text


@dataclass(frozen=True)
class CocoIds:
    """What a file's ids stand for. Ids are kept as text, since tools write both 7 and "7"."""

    path: Path
    file_names: dict[str, str]
    sizes_wh: dict[str, tuple[Any, Any]]
    categories: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class CocoOutlines(Outlines):
    format = "COCO"
    annotations: tuple[dict[str, Any], ...]  # There is one for each of `labels`.

    @property
    def has_bare_boxes(self) -> bool:
        return not all(item.get("segmentation") for item in self.annotations)

    def draw(self, name: str, photo_wh: tuple[int, int]) -> Iterator[Shape]:
        for label, item in zip(self.labels, self.annotations, strict=True):
            segmentation = item.get("segmentation") or []
            if self.is_stretched:
                parts = (np.reshape(part, (-1, 2)) * self.stretch(photo_wh) for part in segmentation)
                segmentation = [part.ravel().tolist() for part in parts]
            shape = coco_shape(label, segmentation, self.path, name, photo_wh)
            yield replace(shape, is_instance=not item.get("iscrowd"))


def is_coco(content: Any) -> bool:
    return isinstance(content, dict) and all(
        isinstance(content.get(part), list) for part in ("images", "annotations", "categories")
    )


def coco_ids(content: dict[str, Any], path: Path) -> CocoIds:
    try:
        images = {number_text(image["id"]): image for image in content["images"]}
        categories = {
            number_text(category["id"]): str(category["name"]) for category in content["categories"]
        }
        file_names = {key: str(image["file_name"]) for key, image in images.items()}
    except (KeyError, TypeError):
        raise LeafgaugeError(
            f"{path}: every image needs an id and a file_name, and every category an id and a name."
        ) from None
    if any(category["name"] is None for category in content["categories"]):
        raise LeafgaugeError(f"{path} has a category without a name. Give it one.")
    if len(images) < len(content["images"]) or len(categories) < len(content["categories"]):
        raise LeafgaugeError(f"{path} gives one id to two images or two categories. Export it again.")
    sizes = {key: (image.get("width"), image.get("height")) for key, image in images.items()}
    return CocoIds(path, file_names, sizes, categories)


def is_coco_labels(content: Any) -> bool:
    """Whether a file holds true labels. One with scores holds a tool's predictions instead."""
    return is_coco(content) and not any(
        isinstance(item, dict) and "score" in item for item in content["annotations"]
    )


def coco_outlines(content: dict[str, Any], ids: CocoIds) -> list[CocoOutlines]:
    """Return the outlines of every listed image. An image without annotations is healthy."""
    by_image = defaultdict(list)
    try:
        for item in content["annotations"]:
            label = ids.categories[number_text(item["category_id"])]
            by_image[number_text(item["image_id"])].append((label, item))
    except (KeyError, TypeError):
        raise LeafgaugeError(
            f"{ids.path}: an annotation lacks an image_id or a listed category_id. Export it again."
        ) from None
    # The photo that they were meant for would pass for healthy.
    if strays := by_image.keys() - ids.file_names.keys():
        raise LeafgaugeError(
            f"{ids.path}: an annotation has the image_id {min(strays):.40}, which no image has. "
            "Export it again."
        )
    # Label Studio draws on the displayed photo, and then scales its percentages by the stored size.
    is_studio = isinstance(info := content.get("info"), dict) and "Label Studio" in str(
        info.get("contributor")
    )
    return [
        CocoOutlines(
            path=ids.path,
            entry=file_name,
            other_entries=names_before_upload(file_name) if is_studio else (),
            is_stretched=is_studio
            and not any(isinstance(item.get("segmentation"), dict) for _, item in by_image[key]),
            stated_wh=_stated_size(ids.sizes_wh[key], [item for _, item in by_image[key]]),
            labels=tuple(label for label, _ in by_image[key]),
            annotations=tuple(item for _, item in by_image[key]),
        )
        for key, file_name in ids.file_names.items()
    ]


def coco_classes(content: dict[str, Any]) -> list[str]:
    """Return the class names, without the parent category that Roboflow lists among them."""
    names = [str(category["name"]) for category in content["categories"]]
    parents = [category.get("supercategory") for category in content["categories"]]
    return [
        name for name, parent in zip(names, parents, strict=True) if name not in parents or name == parent
    ]


def _stated_size(listed_wh: tuple[Any, Any], annotations: list[dict[str, Any]]) -> tuple[Any, Any]:
    """Return the labels' canvas size. That of an RLE mask wins, since its runs fit no other size."""
    for item in annotations:
        match item.get("segmentation"):
            case {"size": [height, width]}:
                return width, height
    return listed_wh
