"""Keeping AP quick on leaves with hundreds of pustules.

pycocotools compares every detection of a photo with every label, in Python. Instances that can't match
each other may as well be in different photos, so a crowded photo is handed over in parts. AP is unchanged.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from pycocotools import mask as coco_mask

from leafgauge.labels.checks.duplicates import linked_groups
from leafgauge.scoring.coco_annotations import Annotation

Part = tuple[list[Annotation], list[Annotation]]  # It holds labelled and predicted annotations.

_LABELS_PER_PART = 16
_MAY_MATCH = 0.49  # This is just under COCO's lowest IoU threshold.
_DETECTIONS_AT_ONCE = 128


def independent_parts(labelled: list[Annotation], predicted: list[Annotation], iou_type: str) -> list[Part]:
    """Split one photo's annotations of a class so that no detection could match a label in another part."""
    if len(labelled) <= _LABELS_PER_PART or not predicted:
        return [(labelled, predicted)]
    detections, labels = np.concatenate(list(_possible_matches(labelled, predicted, iou_type)), axis=1)
    items, first_detection = [*labelled, *predicted], len(labelled)
    members: dict[int, list[int]] = defaultdict(list)
    placed = 0
    for group in linked_groups(labels, first_detection + detections, len(items)):
        has_labels = group[0] < first_detection
        members[placed // _LABELS_PER_PART if has_labels else -1] += group
        placed += sum(index < first_detection for index in group)
    return [
        ([items[i] for i in part if i < first_detection], [items[i] for i in part if i >= first_detection])
        for part in map(sorted, members.values())
    ]


def _possible_matches(
    labelled: list[Annotation], predicted: list[Annotation], iou_type: str
) -> Iterator[np.ndarray]:
    """Yield (2, n) indices of detections and labels that may match, for each band of the photo."""
    key = "bbox" if iou_type == "bbox" else "segmentation"
    ours, theirs = ([item[key] for item in side] for side in (labelled, predicted))
    (label_top, label_bottom), (top, bottom) = (
        np.cumsum(np.array(side if key == "bbox" else coco_mask.toBbox(side))[:, 1::2], axis=1).T
        for side in (ours, theirs)
    )
    for band in np.array_split(np.argsort(top), -(-len(theirs) // _DETECTIONS_AT_ONCE)):
        near = np.flatnonzero((label_top <= bottom[band].max()) & (label_bottom >= top[band].min()))
        overlaps = coco_mask.iou([theirs[i] for i in band], [ours[i] for i in near], [0] * len(near))
        rows, columns = np.nonzero(np.reshape(overlaps, (len(band), len(near))) >= _MAY_MATCH)
        yield np.array([band[rows], near[columns]])
