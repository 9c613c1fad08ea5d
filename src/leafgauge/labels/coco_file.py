"""COCO json: a set's own instance labels, or another tool's results."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.folders import MARKER_PREFIX, claimed_paths
from leafgauge.labels.class_file import CLASS_FILE, read_json
from leafgauge.labels.pairing import PhotoIndex
from leafgauge.labels.segmentations import coco_shape
from leafgauge.labels.shapes import Shape, check_canvas, number_text


@dataclass(frozen=True)
class CocoIds:
    """What a file's ids stand for. Ids are kept as text, since tools write both 7 and "7"."""

    path: Path
    file_names: dict[str, str]
    sizes_wh: dict[str, tuple[Any, Any]]
    categories: dict[str, str]


@dataclass(frozen=True)
class CocoOutlines:
    """One photo's part of a COCO file."""

    path: Path
    stated_wh: tuple[Any, Any]
    outlines: tuple[tuple[str, Any], ...]  # category name, segmentation

    def shapes(self, name: str, photo_wh: tuple[int, int]) -> list[Shape]:
        check_canvas(self.path, self.stated_wh, name, photo_wh)
        return [coco_shape(label, outline, self.path, name, photo_wh) for label, outline in self.outlines]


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
    if len(images) < len(content["images"]) or len(categories) < len(content["categories"]):
        raise LeafgaugeError(f"{path} gives one id to two images or two categories. Export it again.")
    sizes = {key: (image.get("width"), image.get("height")) for key, image in images.items()}
    return CocoIds(path, file_names, sizes, categories)


def read_coco_labels(folder: Path, photos: PhotoIndex) -> tuple[CocoIds | None, dict[str, CocoOutlines]]:
    """The COCO labels that lie in `folder`, if any, by photo name."""
    found = {}
    passed_over = {CLASS_FILE} | claimed_paths(folder / f"{MARKER_PREFIX}evaluate")
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() == ".json" and path.name.lower() not in passed_over and path.name[0] != ".":
            content = read_json(path)
            # Scores mark a tool's results, which must never be taken for the truth.
            if is_coco(content) and not any(_has_score(item) for item in content["annotations"]):
                found[path] = content
    if not found:
        return None, {}
    if len(found) > 1:
        names = " and ".join(path.name for path in found)
        raise LeafgaugeError(f"{folder} has several COCO label files: {names}. Keep one there.")
    ((path, content),) = found.items()
    ids = coco_ids(content, path)
    outlines = defaultdict(list)
    try:
        for item in content["annotations"]:
            if item.get("segmentation") and not item.get("iscrowd"):
                label = ids.categories[number_text(item["category_id"])]
                outlines[number_text(item["image_id"])].append((label, item["segmentation"]))
    except (AttributeError, KeyError):
        raise LeafgaugeError(f"{path}: an annotation lacks an image_id or a listed category_id.") from None
    names_by_id = {key: name for key, text in ids.file_names.items() if (name := photos.find(text))}
    if not names_by_id:
        raise LeafgaugeError(f"{path} lists none of the photos beside it. Correct its file names or move it.")
    return ids, {
        name: CocoOutlines(path, ids.sizes_wh[key], tuple(outlines[key]))
        for key, name in names_by_id.items()
        if outlines[key]
    }


def _has_score(annotation: Any) -> bool:
    return isinstance(annotation, dict) and "score" in annotation
