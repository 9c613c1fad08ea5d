"""Keeping AP quick on leaves with hundreds of pustules.

pycocotools compares every detection of a photo with every label, in Python. Instances that can't match
each other may as well be in different photos, so a crowded photo is handed over in parts. AP is unchanged.
"""

from collections import defaultdict

import numpy as np
from pycocotools import mask as coco_mask

from leafgauge.scoring.annotations import Annotation

Part = tuple[list[Annotation], list[Annotation]]  # labelled, predicted

_LABELS_PER_PART = 16
_MAY_MATCH = 0.49  # just under COCO's lowest IoU threshold


def independent_parts(labelled: list[Annotation], predicted: list[Annotation], iou_type: str) -> list[Part]:
    """Of one photo and class. No detection in one part could match a label in another."""
    if len(labelled) <= _LABELS_PER_PART or not predicted:
        return [(labelled, predicted)]
    key = "bbox" if iou_type == "bbox" else "segmentation"
    shapes = [[item[key] for item in side] for side in (predicted, labelled)]
    hits = [np.flatnonzero(row >= _MAY_MATCH) for row in coco_mask.iou(*shapes, [0] * len(labelled))]
    numbers = np.arange(len(labelled)) // _LABELS_PER_PART
    for labels in hits:
        if len(labels) > 1:
            numbers[np.isin(numbers, numbers[labels])] = numbers[labels[0]]
    parts: dict[int, Part] = defaultdict(lambda: ([], []))
    for item, number in zip(labelled, numbers.tolist(), strict=True):
        parts[number][0].append(item)
    for item, labels in zip(predicted, hits, strict=True):
        parts[int(numbers[labels[0]]) if len(labels) else -1][1].append(item)
    return list(parts.values())
