"""Copy-paste (DS-DETR's first improvement): leaves and spots of one photo, laid over another."""

import numpy as np

from leafgauge.labels.sample import Sample

# A pasted leaf hides most of a photo of one leaf, so leaves are drawn less often than spots.
_LEAF_CHANCE = 0.2
_SPOT_CHANCE = 0.5


def paste_some(target: Sample, source: Sample, rng: np.random.Generator) -> Sample:
    """Paste a random subset of the source's instances."""
    assert source.instance_ids is not None

    def drawn(plane: np.ndarray, chance: float) -> np.ndarray:
        return np.flatnonzero(rng.random(int(plane.max())) < chance) + 1

    leaves, spots = np.moveaxis(source.instance_ids, -1, 0)
    return paste(target, source, drawn(leaves, _LEAF_CHANCE), drawn(spots, _SPOT_CHANCE))


def paste(target: Sample, source: Sample, leaves: np.ndarray, spots: np.ndarray) -> Sample:
    """Compute A * source + (1 - A) * target, where A covers the source's numbered `leaves` and `spots`.

    A leaf brings its spots and hides what it covers. A spot alone is clipped to the target's leaves,
    and becomes part of the leaf that it lands on.
    """
    assert source.instance_ids is not None and target.instance_ids is not None
    ids = target.instance_ids.copy()
    leaf_area = _cropped(np.isin(source.instance_ids[..., 0], leaves), target)
    spot_area = _cropped(np.isin(source.instance_ids[..., 1], spots), target)
    spot_area &= ids[: len(spot_area), : spot_area.shape[1], 0] > 0
    on_leaf, pasted = np.nonzero(leaf_area), np.nonzero(leaf_area | spot_area)

    photo, class_map = target.photo.copy(), target.class_map.copy()
    photo[pasted], class_map[pasted] = source.photo[pasted], source.class_map[pasted]
    for plane, area in enumerate([on_leaf, pasted]):
        numbers = source.instance_ids[..., plane][area]
        ids[..., plane][area] = np.where(numbers > 0, numbers + ids[..., plane].max(), 0)
    return Sample(photo, class_map, ids)


def _cropped(area: np.ndarray, target: Sample) -> np.ndarray:
    height, width = target.class_map.shape
    return area[:height, :width]
