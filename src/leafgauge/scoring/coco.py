"""COCO's box and mask AP and recall, computed by pycocotools."""

import contextlib
import io
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from leafgauge.core.classes import Classes
from leafgauge.core.prediction import Instance
from leafgauge.labels.sample import Sample, is_mostly_unmarked
from leafgauge.scoring.class_matching import ClassMatch, unknown
from leafgauge.scoring.coco_annotations import Annotation, annotation, labelled_instances, marked_parts
from leafgauge.scoring.coco_crowded import independent_parts

_KINDS = {"box": "bbox", "mask": "segm"}
_FIGURES = ("ap", "ap50", "ap75", "recall")
_SIZES = ("small", "medium", "large")  # These are COCOeval's area ranges 1 to 3. Range 0 is every size.
HEADLINE = tuple(f"{kind}_{figure}" for kind in _KINDS for figure in _FIGURES)
COCO_MAX_DETECTIONS = 100

# They are precision by (IoU, recall step, size), and recall by (IoU, size).
_Curves = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class PhotoInstances:
    shape_hw: tuple[int, ...]
    labelled: list[Annotation]
    predicted: list[Annotation]


class InstanceScorecard:
    """Gathers instances a photo at a time, and scores them.

    Category ids are the labels' class indices, and image ids count the photos from 1.
    """

    def __init__(self, classes: Classes, *, predicted_classes: Classes | None = None) -> None:
        self.match = ClassMatch(classes, predicted_classes or classes)
        self.photos: list[PhotoInstances] = []

    def add(self, sample: Sample, instances: Iterable[Instance]) -> None:
        self.photos.append(
            self.encode(sample.class_map.shape, labelled_instances(sample), instances, sample.unmarked)
        )

    def encode(
        self,
        shape: tuple[int, ...],
        labelled: Iterable[Instance],
        instances: Iterable[Instance],
        unmarked: np.ndarray | None = None,
    ) -> PhotoInstances:
        """Encode one photo's instances without recording them. It is safe to call from several threads."""
        if is_mostly_unmarked(unmarked):  # Strokes are not objects.
            labelled, instances = (), ()
        elif unmarked is not None:
            labelled, instances = (marked_parts(side, unmarked) for side in (labelled, instances))
        categories = {theirs: ours for ours, theirs in self.match.predicted_ids.items()}
        return PhotoInstances(
            shape,
            [annotation(instance, instance.class_id, shape) for instance in labelled],
            [
                annotation(instance, categories[instance.class_id], shape) | {"score": float(instance.score)}
                for instance in instances
                if instance.class_id in categories
            ],
        )

    def headline(self) -> dict[str, float | None]:
        metrics = self.metrics()
        return {key: metrics[key] for key in HEADLINE}

    def ground_truth(self) -> dict[str, Any]:
        """Return the labels as the content of a COCO file, without the photos' file names."""
        return self._as_coco([(photo.shape_hw, photo.labelled) for photo in self.photos])

    def metrics(self) -> dict[str, Any]:
        """Return the headline figures, the reasons for `missing` ones, and `instances` in detail."""
        names = self.match.labelled.names
        counts = Counter(item["category_id"] for photo in self.photos for item in photo.labelled)
        scored = sorted(counts.keys() & self.match.predicted_ids.keys())
        lacking = [names[index] for index in sorted(counts.keys() - scored)]
        # A mean over some of the classes would pass for the mean over all.
        gap = unknown(lacking) if lacking else None if counts else "no leaf or lesion is labelled"
        limit = self._max_detections()
        curves = {
            kind: {index: self._curves(iou_type, index, limit) for index in scored}
            for kind, iou_type in _KINDS.items()
        }

        def figures(categories: list[int]) -> dict[str, Any]:
            by_size = [_figures(curves, categories, size) for size in range(1 + len(_SIZES))]
            return by_size[0] | {"sizes": dict(zip(_SIZES, by_size[1:], strict=True))}

        def reason(index: int) -> str | None:
            if index not in self.match.predicted_ids:
                return unknown([names[index]])
            return None if counts[index] else "none is labelled"

        overall = figures([] if gap else scored)
        return {key: overall[key] for key in HEADLINE} | {
            "missing": dict.fromkeys(HEADLINE, gap) if gap else {},
            "instances": {
                "max_detections": limit,
                "labelled": counts.total(),
                "sizes": overall["sizes"],
                "classes": {
                    names[index]: figures([index] if index in scored else [])
                    | {"labelled": counts[index], "missing": reason(index)}
                    for index in range(1, len(names))
                },
            },
        }

    def _max_detections(self) -> int:
        """Return COCO's limit of 100 detections a photo and class, or more if a photo has more labels.

        The limit follows the labels alone, so that every model scored on a set gets the same one.
        """
        counts = (Counter(item["category_id"] for item in photo.labelled) for photo in self.photos)
        most = max((count for photo in counts for count in photo.values()), default=0)
        return COCO_MAX_DETECTIONS if most <= COCO_MAX_DETECTIONS else 2 * most

    def _curves(self, iou_type: str, category: int, limit: int) -> _Curves:
        labelled, predicted = [], []
        for photo, detections in zip(self.photos, self._ranked(category, limit), strict=True):
            if iou_type == "bbox":  # COCO.loadRes takes a box result's area from its box.
                detections = [item | {"area": item["bbox"][2] * item["bbox"][3]} for item in detections]
            labels = [item for item in photo.labelled if item["category_id"] == category]
            for some_labels, some_detections in independent_parts(labels, detections, iou_type):
                labelled.append((photo.shape_hw, some_labels))
                predicted.append((photo.shape_hw, some_detections))
        with contextlib.redirect_stdout(io.StringIO()):  # pycocotools prints its progress.
            evaluator = COCOeval(
                _indexed(self._as_coco(labelled)), _indexed(self._as_coco(predicted)), iou_type
            )
            evaluator.params.catIds = [category]
            evaluator.params.maxDets = [limit]
            evaluator.evaluate()
            evaluator.accumulate()
        return evaluator.eval["precision"][:, :, 0, :, 0], evaluator.eval["recall"][:, 0, :, 0]

    def _ranked(self, category: int, limit: int) -> list[list[Annotation]]:
        """Return each photo's best detections, scored by rank so that ties survive splitting a photo."""
        found = [
            (number, item)
            for number, photo in enumerate(self.photos)
            for item in photo.predicted
            if item["category_id"] == category
        ]
        by_photo: list[list[Annotation]] = [[] for _ in self.photos]
        for rank, (number, item) in enumerate(sorted(found, key=lambda entry: -entry[1]["score"])):
            by_photo[number].append(item | {"score": -rank})
        return [detections[:limit] for detections in by_photo]

    def _as_coco(self, images: list[tuple[tuple[int, ...], list[Annotation]]]) -> dict[str, Any]:
        """Build a COCO file's content from each image's (height, width) and annotations."""
        placed = ((number, item) for number, (_, items) in enumerate(images, 1) for item in items)
        return {
            "info": {},
            "images": [
                {"id": number, "width": width, "height": height}
                for number, ((height, width), _) in enumerate(images, 1)
            ],
            "categories": [{"id": i, "name": name} for i, name in enumerate(self.match.labelled.names) if i],
            # Ids start at 1: COCOeval takes a match with id 0 for no match.
            "annotations": [item | {"id": i, "image_id": image} for i, (image, item) in enumerate(placed, 1)],
        }


def _indexed(content: dict[str, Any]) -> COCO:
    coco = COCO()
    coco.dataset = content
    coco.createIndex()
    return coco


def _figures(curves: dict[str, dict[int, _Curves]], categories: list[int], size: int) -> dict[str, Any]:
    figures = dict.fromkeys(HEADLINE)
    if not categories:
        return figures
    for kind in _KINDS:
        precision, recall = (
            np.stack([curves[kind][i][part][..., size] for i in categories]) for part in (0, 1)
        )
        # The IoU thresholds run 0.50, 0.55, ... 0.95.
        parts = (precision, precision[:, 0], precision[:, 5], recall)
        for figure, values in zip(_FIGURES, parts, strict=True):
            known = values[values >= 0]  # COCOeval writes -1 where nothing is labelled.
            figures[f"{kind}_{figure}"] = float(known.mean()) if known.size else None
    return figures
