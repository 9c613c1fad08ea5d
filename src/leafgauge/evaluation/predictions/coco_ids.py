"""The image and category ids that a list of COCO results refers to, and the ground truth that has them."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any

from leafgauge.core.class_names import class_key
from leafgauge.labels.dataset import Dataset
from leafgauge.labels.formats.coco import CocoIds
from leafgauge.labels.reading.photo_index import PhotoIndex

GROUND_TRUTH_FILE = "ground_truth.json"


def ids_of(dataset: Dataset) -> CocoIds:
    """Return the ids of the set's own COCO file if it has one, with new ids for whatever that leaves out."""
    own = dataset.coco_ids
    photos = [photo.name for photo in dataset.scored]
    index = PhotoIndex(photos)
    if own:
        file_names = {key: index.find(text) or text for key, text in own.file_names.items()}
    else:
        # Many tools take a stem such as 0042 for the id, so that id must not go to another photo.
        stems = {name: PurePosixPath(name).stem for name in photos}
        file_names = {str(int(stem)): name for name, stem in stems.items() if _is_number(stem)}
    listed = set(file_names.values())
    file_names |= _numbered((name for name in photos if name not in listed), file_names)

    categories = renamed_categories(own, dataset).categories if own else {}
    named = set(map(class_key, categories.values()))
    categories |= _numbered((n for n in dataset.classes.names[1:] if class_key(n) not in named), categories)
    return CocoIds(own.path if own else Path(GROUND_TRUTH_FILE), file_names, {}, categories)


def renamed_categories(ids: CocoIds, dataset: Dataset) -> CocoIds:
    """Rename the categories as the set's classes were renamed on reading."""
    renamed = dataset.legend.renames.applied
    return replace(ids, categories={key: renamed(name) for key, name in ids.categories.items()})


def with_ids(content: dict[str, Any], dataset: Dataset) -> dict[str, Any]:
    """Give an `InstanceScorecard`'s ground truth its file names, and the ids of `ids_of`."""
    ids = ids_of(dataset)
    by_name = {name: _as_written(key) for key, name in ids.file_names.items()}
    by_key = {class_key(name): _as_written(key) for key, name in ids.categories.items()}
    names = dict(enumerate((photo.name for photo in dataset.scored), 1))
    categories = {category["id"]: by_key[class_key(category["name"])] for category in content["categories"]}
    return content | {
        "images": [
            i | {"id": by_name[names[i["id"]]], "file_name": names[i["id"]]} for i in content["images"]
        ],
        "categories": [category | {"id": categories[category["id"]]} for category in content["categories"]],
        "annotations": [
            item
            | {"image_id": by_name[names[item["image_id"]]], "category_id": categories[item["category_id"]]}
            for item in content["annotations"]
        ],
    }


def _numbered(names: Iterable[str], taken: dict[str, str]) -> dict[str, str]:
    free = (key for key in map(str, count(1)) if key not in taken)
    return dict(zip(free, names, strict=False))


def _is_number(text: str) -> bool:
    return text.isascii() and text.isdigit()


def _as_written(key: str) -> int | str:
    return int(key) if _is_number(key) else key
