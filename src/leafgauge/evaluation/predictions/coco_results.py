"""Another tool's COCO results as predictions."""

import math
from collections import defaultdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from leafgauge.core.class_names import class_key
from leafgauge.core.classes import LEAF, Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.prediction import Instance, Prediction
from leafgauge.evaluation.predictions.coco_ids import ids_of, renamed_categories
from leafgauge.labels.classes.class_file import legend_of, read_json
from leafgauge.labels.classes.renames import BACKGROUNDS, IGNORE, standard_name
from leafgauge.labels.dataset import Dataset
from leafgauge.labels.formats.coco import CocoIds, coco_ids, is_coco
from leafgauge.labels.formats.coco_segmentations import coco_shape
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.labels.reading.photo_index import PhotoIndex, first_of
from leafgauge.labels.shapes import check_canvas, number_text


class CocoResults:
    """Reads a list of results, or a whole COCO file.

    `ids_file` is the COCO file that a list's ids refer to.
    """

    def __init__(self, path: Path, dataset: Dataset, min_score: float, ids_file: Path | None = None) -> None:
        self._path, self._min_score = path, min_score
        content = read_json(path)
        if not (is_coco(content) or isinstance(content, list)):
            raise LeafgaugeError(
                f"{path} is neither a list of results nor a whole COCO file with images and categories."
            )
        self._index = PhotoIndex([photo.name for photo in dataset.scored])
        self._ids = self._read_ids(content, ids_file, dataset)
        results = content["annotations"] if is_coco(content) else content
        self._by_photo = defaultdict(list)
        for number, result in enumerate(results, 1):
            self._check(result, number)
            if name := self._photo_of(result["image_id"]):
                self._by_photo[name].append(result | {"class": self._class_of(result["category_id"])})
        self.classes = self._classes(dataset.classes)
        self._class_ids = {class_key(name): index for index, name in enumerate(self.classes.names)}
        self.note = (
            f"COCO results with the ids of {self._ids.path.name}, counted from a score of {min_score:g}"
        )

    def prediction(self, photo: LabelledPhoto) -> Prediction:
        instances = tuple(self._instance(result, photo) for result in self._by_photo.get(photo.name, ()))
        kept = [instance for instance in instances if instance.score >= self._min_score]
        return Prediction(class_map_of(kept, self.classes, photo.size_wh), candidates=instances)

    def _read_ids(self, content: Any, ids_file: Path | None, dataset: Dataset) -> CocoIds:
        if is_coco(content):
            path = self._path
        elif ids_file is None:
            return ids_of(dataset)
        elif not is_coco(content := read_json(path := ids_file)):
            raise LeafgaugeError(f"{path} is not a COCO file with images, annotations and categories.")
        ids = renamed_categories(coco_ids(content, path), dataset)
        keys: dict[str, str] = {}
        for key, text in ids.file_names.items():
            if (name := self._index.find(text)) and keys.setdefault(name, key) != key:
                raise LeafgaugeError(f"{path} lists two images that could be {name}. List it once.")
        if absent := [photo.name for photo in dataset.scored if photo.name not in keys]:
            raise LeafgaugeError(f"{path} doesn't list {first_of(absent)}. Run the tool on every photo.")
        for photo in dataset.scored:
            check_canvas(path, ids.sizes_wh[keys[photo.name]], photo.name, photo.size_wh)
        return ids

    def _check(self, result: Any, number: int) -> None:
        where = f"{self._path}: result {number}"
        if not (isinstance(result, dict) and {"image_id", "category_id"} <= result.keys()):
            raise LeafgaugeError(f"{where} needs an image_id, a category_id, a segmentation and a score.")
        if not isinstance(result.get("segmentation"), list | dict):
            raise LeafgaugeError(f"{where} has no segmentation. Give the tool's mask results, not its boxes.")
        score, box = result.get("score", 1), result.get("bbox") or [0, 0, 0, 0]
        if not (_is_finite(score) and 0 <= score <= 1):
            raise LeafgaugeError(f"{where} has the score {score!r:.20}. Give numbers from 0 to 1.")
        if not (isinstance(box, list) and len(box) == 4 and all(map(_is_finite, box))):
            raise LeafgaugeError(f"{where} has the bbox {box!r:.40}. Give [x, y, width, height].")

    def _photo_of(self, image_id: Any) -> str | None:
        """Return the scored photo with this id, or None for a listed image that is not scored."""
        if number_text(image_id) in self._ids.file_names:
            return self._index.find(self._ids.file_names[number_text(image_id)])
        if isinstance(image_id, str) and (name := self._index.find(image_id)):
            return name
        raise LeafgaugeError(
            f"{self._path}: image_id {image_id!r:.80} is neither a scored photo's name nor an id in "
            f"{self._ids.path.name}. Name the COCO file that the tool was run with, using --coco-ids."
        )

    def _class_of(self, category_id: Any) -> str:
        name = self._ids.categories.get(number_text(category_id))
        if name is None and isinstance(category_id, str) and not category_id.isdigit():
            name = standard_name(category_id)
        if name is None or name in (*BACKGROUNDS, IGNORE):
            known = ", ".join(f"{key} {name}" for key, name in self._ids.categories.items())
            raise LeafgaugeError(
                f"{self._path}: category_id {category_id!r:.40} is no leaf or lesion class of "
                f"{self._ids.path.name} ({known:.200}). Use those ids, or --coco-ids."
            )
        return name

    def _classes(self, labelled: Classes) -> Classes:
        used = {class_key(r["class"]): r["class"] for results in self._by_photo.values() for r in results}
        listed = {class_key(name) for name in self._ids.categories.values()}
        # If a tool finds lesions but never a leaf, it wasn't asked for leaves, and is not scored on them.
        known = labelled.diseases if used else labelled.names[1:]
        names = {class_key(name): name for name in known if class_key(name) in listed} | used
        return legend_of(tuple(enumerate(names.values(), 1)), self._path).classes

    def _instance(self, result: dict[str, Any], photo: LabelledPhoto) -> Instance:
        shape = coco_shape(result["class"], result["segmentation"], self._path, photo.name, photo.size_wh)
        origin_xy = shape.window[1].start, shape.window[0].start
        x, y, width, height = result.get("bbox") or (*origin_xy, *shape.mask.shape[::-1])
        class_id = self._class_ids[class_key(result["class"])]
        return Instance(
            class_id, shape.mask, origin_xy, (x, y, x + width, y + height), result.get("score", 1)
        )


def class_map_of(instances: list[Instance], classes: Classes, size_wh: tuple[int, int]) -> np.ndarray:
    """Paint instances into a class map, without the spots that touch no leaf.

    The higher score wins an overlap.
    """
    class_map = np.zeros(size_wh[::-1], np.uint8)

    def window(instance: Instance) -> tuple[slice, slice]:
        (x, y), (height, width) = instance.origin_xy, instance.mask.shape
        return np.s_[y : y + height, x : x + width]

    for leaf in (instance for instance in instances if instance.class_id < classes.first_disease):
        class_map[window(leaf)][leaf.mask] = LEAF
    # A leaf's mask may leave its spots out, so lying next to it is enough.
    near_leaf = cv2.dilate(class_map, np.ones((3, 3), np.uint8))
    spots = (instance for instance in instances if instance.class_id >= classes.first_disease)
    for spot in sorted(spots, key=lambda spot: spot.score):
        if not classes.has_leaf or near_leaf[window(spot)][spot.mask].any():
            class_map[window(spot)][spot.mask] = spot.class_id
    return class_map


def _is_finite(value: Any) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))
