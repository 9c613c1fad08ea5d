"""Instances as COCO annotations. Run lengths are all that is kept, so no photo's pixels stay in memory."""

from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from leafgauge.core.classes import LEAF
from leafgauge.core.prediction import Instance
from leafgauge.labels.sample import Sample

Annotation = dict[str, Any]


def labelled_instances(sample: Sample) -> list[Instance]:
    if sample.instance_ids is None:
        raise ValueError("Scoring instances needs a sample loaded with instances=True.")
    instances = []
    for is_lesion in (False, True):
        plane = np.ascontiguousarray(sample.instance_ids[..., int(is_lesion)])
        for number, (x0, y0, x1, y1) in _boxes(plane).items():
            mask = plane[y0:y1, x0:x1] == number
            class_id = np.bincount(sample.class_map[y0:y1, x0:x1][mask]).argmax() if is_lesion else LEAF
            instances.append(Instance(int(class_id), mask, (x0, y0), (x0, y0, x1, y1)))
    return instances


def _boxes(plane: np.ndarray) -> dict[int, list[int]]:
    """The box around each number, from the pixels that begin or end a run of it in a row."""
    changes = np.diff(plane, axis=1, prepend=plane.dtype.type(0), append=plane.dtype.type(0)) != 0
    ys, xs = np.nonzero((changes[:, :-1] | changes[:, 1:]) & (plane > 0))
    numbers, owners = np.unique(plane[ys, xs], return_inverse=True)
    points = np.column_stack([xs, ys])
    low, high = np.full((len(numbers), 2), max(plane.shape)), np.zeros((len(numbers), 2), int)
    np.minimum.at(low, owners, points)
    np.maximum.at(high, owners, points + 1)
    return dict(zip(numbers.tolist(), np.hstack([low, high]).tolist(), strict=True))


def annotation(instance: Instance, category_id: int, shape_hw: tuple[int, ...]) -> Annotation:
    x0, y0, x1, y1 = map(float, instance.box_xyxy)
    runs = _run_lengths(instance, shape_hw)
    return {
        "category_id": category_id,
        "segmentation": runs,
        "bbox": [x0, y0, x1 - x0, y1 - y0],
        "area": int(coco_mask.area(runs)),
        "iscrowd": 0,
    }


def _run_lengths(instance: Instance, shape_hw: tuple[int, ...]) -> dict[str, Any]:
    """COCO's column-wise code, worked out on the crop: a spot costs the same on a photo of any size."""
    height, width = shape_hw
    x, y = instance.origin_xy
    mask = instance.mask[max(-y, 0) : max(height - y, 0), max(-x, 0) : max(width - x, 0)].astype(bool)
    columns, rows = np.nonzero(np.diff(mask.T, axis=1, prepend=False, append=False))
    # A run that goes on from the foot of one column to the top of the next has two edges that cancel.
    edges, uses = np.unique((columns + max(x, 0)) * height + rows + max(y, 0), return_counts=True)
    edges = edges[(uses == 1) & (edges < height * width)]
    counts = np.diff(edges, prepend=0, append=height * width).tolist()
    runs = coco_mask.frPyObjects({"size": [height, width], "counts": counts}, height, width)
    return {"size": [height, width], "counts": runs["counts"].decode("ascii")}
