"""Instances as COCO annotations. Run lengths are all that is kept, so no photo's pixels stay in memory."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from pycocotools import mask as coco_mask

from leafgauge.core.classes import LEAF, Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.number_maps import boxes_by_number
from leafgauge.core.prediction import Instance
from leafgauge.labels.formats.coco_segmentations import coco_rle
from leafgauge.labels.instances import MAX_INSTANCES
from leafgauge.labels.sample import Sample
from leafgauge.measuring.regions import find_lesions, find_regions

Annotation = dict[str, Any]


def labelled_instances(sample: Sample) -> list[Instance]:
    if sample.instance_ids is None:
        raise ValueError("Scoring instances needs a sample loaded with instances=True.")
    instances = []
    for is_lesion in (False, True):
        plane = np.ascontiguousarray(sample.instance_ids[..., int(is_lesion)])
        for number, (x0, y0, x1, y1) in boxes_by_number(plane).items():
            mask = plane[y0:y1, x0:x1] == number
            class_id = np.bincount(sample.class_map[y0:y1, x0:x1][mask]).argmax() if is_lesion else LEAF
            instances.append(Instance(int(class_id), mask, (x0, y0), (x0, y0, x1, y1)))
    return instances


def traced_instances(class_map: np.ndarray, classes: Classes, name: str) -> list[Instance]:
    """Return the instances of a mask without outlines. Tracing is several times as fast as numbering them."""
    regions = [(LEAF, leaf) for leaf in find_regions(class_map)] if classes.has_leaf else []
    regions += find_lesions(class_map, classes)
    if len(regions) > MAX_INSTANCES:
        raise LeafgaugeError(
            f"The mask of {name} has {len(regions)} separate regions; the most is {MAX_INSTANCES}. "
            "Remove its specks, or cut the photo into parts."
        )
    return [
        Instance(class_id, r.mask().view(bool), (r.x, r.y), (r.x, r.y, r.x + r.width, r.y + r.height))
        for class_id, r in regions
    ]


def marked_parts(instances: Iterable[Instance], unmarked: np.ndarray) -> Iterator[Instance]:
    """Yield each instance without its unmarked pixels, and skip any that has no others."""
    for instance in instances:
        (x, y), (height, width) = instance.origin_xy, instance.mask.shape
        hidden = unmarked[max(y, 0) : y + height, max(x, 0) : x + width]
        mask = instance.mask[max(-y, 0) :, max(-x, 0) :][: hidden.shape[0], : hidden.shape[1]]
        if not (mask & hidden).any():
            yield instance
        elif (mask := mask & ~hidden).any():
            left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
            left, top = left + (x := max(x, 0)), top + (y := max(y, 0))
            yield replace(
                instance, mask=mask, origin_xy=(x, y), box_xyxy=(left, top, left + width, top + height)
            )


def annotation(instance: Instance, category_id: int, shape_hw: tuple[int, ...]) -> Annotation:
    x0, y0, x1, y1 = map(float, instance.box_xyxy)
    runs = coco_rle(instance.mask, instance.origin_xy, shape_hw[::-1])
    return {
        "category_id": category_id,
        "segmentation": runs,
        "bbox": [x0, y0, x1 - x0, y1 - y0],
        "area": int(coco_mask.area(runs)),
        "iscrowd": 0,
    }
