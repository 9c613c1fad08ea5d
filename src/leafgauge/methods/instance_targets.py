"""The leaves and lesions of a labelled photo, as the instance methods learn them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from leafgauge.core.classes import LEAF
from leafgauge.labels.sample import Sample


@dataclass(frozen=True)
class InstanceTargets:
    classes: np.ndarray  # (T,) int64 indices into `Classes.names`
    boxes_xyxy: np.ndarray  # (T, 4) float32, on pixel edges
    planes: np.ndarray  # (2, H, W): 1 + the index of each pixel's leaf, then of its lesion; 0 is none

    def __len__(self) -> int:
        return len(self.classes)

    def masks(self, indices: np.ndarray | None = None) -> np.ndarray:
        """Return (n, H, W) bool masks of all instances, or of `indices`. A leaf's includes its lesions."""
        indices = np.arange(len(self)) if indices is None else indices
        masks = np.empty((len(indices), *self.planes.shape[1:]), bool)
        for mask, index in zip(masks, indices, strict=True):
            plane = self.planes[0 if self.classes[index] == LEAF else 1]
            np.equal(plane, index + 1, out=mask)
        return masks


def instance_targets(sample: Sample, limit: int | None = None) -> InstanceTargets:
    """Beyond `limit` instances, the smallest join their nearest neighbour of the same class."""
    assert sample.instance_ids is not None
    leaves, lesions = np.moveaxis(sample.instance_ids, -1, 0).astype(np.int32)
    planes = np.stack([leaves, np.where(lesions > 0, lesions + leaves.max(), 0)])
    areas = np.bincount(planes.ravel())
    present = np.flatnonzero(areas[1:]) + 1
    class_of = np.full(len(areas), LEAF, np.int64)
    class_of[planes[1]] = sample.class_map
    renumbered = np.zeros(len(areas), np.int32)
    renumbered[present] = np.arange(len(present)) + 1
    targets = _boxed(class_of[present], renumbered[planes])
    return targets if limit is None or len(targets) <= limit else _merged(targets, areas[present], limit)


def crowding_notes(samples: Sequence[Sample], limit: int, setting: str, *, pasting: bool) -> list[str]:
    """Tell the user where instances will be merged. `setting` is the name under which `limit` is set."""
    counts = [len(instance_targets(sample)) for sample in samples]
    most = max(counts, default=0)
    merging = "the smallest are joined to their nearest neighbour of the same class"
    if most > limit:
        return [
            f"{sum(count > limit for count in counts)} of {len(counts)} training photos have more leaves "
            f"and lesions (up to {most}) than the {limit} {setting}. There {merging}: no lesion area is "
            f"lost in training, but counts of lesions can be too low. Raise `{setting}`, or use swift."
        ]
    if pasting and 2 * most > limit:
        return [f"Copy-paste can make more instances than the {limit} {setting}. Then {merging}."]
    return []


def _boxed(classes: np.ndarray, planes: np.ndarray) -> InstanceTargets:
    spans = ndimage.find_objects(planes) if len(classes) else []
    boxes = np.array([(x.start, y.start, x.stop, y.stop) for _, y, x in spans], np.float32)
    return InstanceTargets(classes, boxes.reshape(-1, 4), planes)


def _merged(targets: InstanceTargets, areas: np.ndarray, limit: int) -> InstanceTargets:
    classes = targets.classes
    priority = areas.astype(float)
    # Each class keeps its largest instance, so that the others have one to join.
    for value in np.unique(classes):
        priority[np.argmax(np.where(classes == value, areas, 0))] = np.inf
    kept = np.sort(np.argsort(-priority, kind="stable")[:limit])
    centres = (targets.boxes_xyxy[:, :2] + targets.boxes_xyxy[:, 2:]) / 2
    host = np.empty(len(classes), np.int32)
    for value in np.unique(classes):
        hosts = np.flatnonzero(classes[kept] == value)
        host[classes == value] = hosts[KDTree(centres[kept[hosts]]).query(centres[classes == value])[1]]
    host[kept] = np.arange(limit)  # A kept instance is its own host, even if another shares its centre.
    return _boxed(classes[kept], np.append(0, host + 1).astype(np.int32)[targets.planes])
