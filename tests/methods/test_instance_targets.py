import numpy as np
import pytest
from instance_helpers import drawn_leaf, sample_of

from leafgauge.methods.copy_paste import paste, paste_some
from leafgauge.methods.instance_targets import instance_targets
from leafgauge.methods.instance_views import Views

NONE, FIRST = np.array([], int), np.array([1])


def test_a_leaf_includes_its_lesions():
    class_map = np.zeros((10, 12), np.uint8)
    class_map[1:9, 2:12] = 1
    class_map[2:4, 5:8] = 3
    targets = instance_targets(sample_of(class_map))
    assert targets.classes.tolist() == [1, 3]
    assert targets.boxes_xyxy.tolist() == [[2, 1, 12, 9], [5, 2, 8, 4]]
    assert targets.masks().sum((1, 2)).tolist() == [80, 6]


def test_the_smallest_lesion_joins_the_nearest_of_its_class():
    row = np.array([[2, 2, 2, 1, 1, 1, 1, 3, 1, 2, 1, 2, 2]], np.uint8)
    targets = instance_targets(sample_of(row), limit=4)
    assert targets.classes.tolist() == [1, 2, 3, 2]
    assert np.flatnonzero(targets.masks()[3]).tolist() == [9, 11, 12]
    assert targets.boxes_xyxy[3].tolist() == [9, 0, 13, 1]


@pytest.mark.parametrize("seed", range(5))
def test_merging_loses_no_pixel(seed):
    class_map = np.ones((40, 40), np.uint8)
    class_map[::2, ::2] = np.random.default_rng(seed).choice([1, 2, 3], (20, 20), p=[0.8, 0.19, 0.01])
    targets = instance_targets(sample_of(class_map), limit=5)
    assert len(targets) == 5
    for disease in (2, 3):
        assert np.array_equal(targets.masks()[targets.classes == disease].sum(0), class_map == disease)


def test_a_pasted_leaf_brings_its_spots_and_hides_what_it_covers():
    target = sample_of(np.array([[1, 2, 1, 1, 0, 0]], np.uint8))
    source = sample_of(np.array([[0, 1, 1, 3, 1, 0]], np.uint8))
    result = paste(target, source, FIRST, NONE)
    assert result.class_map.tolist() == [[1, 1, 1, 3, 1, 0]]
    assert instance_targets(result).boxes_xyxy[:, ::2].tolist() == [[0, 1], [1, 5], [3, 4]]


def test_a_spot_alone_is_clipped_to_the_leaf_and_stays_part_of_it():
    target = sample_of(np.array([[1, 1, 1, 0]], np.uint8))
    result = paste(target, sample_of(np.array([[1, 1, 3, 3, 3]], np.uint8)), NONE, FIRST)
    assert instance_targets(result).masks()[:, 0].tolist() == [[1, 1, 1, 0], [0, 0, 1, 0]]


@pytest.mark.parametrize("seed", range(20))
def test_copy_paste_keeps_pixels_and_labels_consistent(seed):
    target, source = drawn_leaf(seed), drawn_leaf(seed + 1, 48, 80)
    source.photo[:] //= 2  # so that every pasted pixel shows
    result = paste_some(target, source, np.random.default_rng(seed))
    area = (result.instance_ids != target.instance_ids).any(-1)
    assert np.array_equal(result.photo[~area], target.photo[~area])
    assert np.array_equal(result.photo[area], source.photo[np.nonzero(area)])
    targets = instance_targets(result)
    masks = targets.masks()
    for mask, box in zip(masks, targets.boxes_xyxy, strict=True):
        y, x = np.nonzero(mask)
        assert box.tolist() == [x.min(), y.min(), x.max() + 1, y.max() + 1]
    assert np.array_equal(masks[targets.classes == 1].any(0), result.class_map > 0)
    assert np.array_equal(masks[targets.classes > 1].any(0), result.class_map > 1)


def test_long_leaves_are_turned_to_fit_the_canvas():
    views = Views([drawn_leaf(0, 64, 256), drawn_leaf(1, 256, 64)], 16, "turns")(np.random.default_rng(0))
    assert len({view.photo.shape for view in views}) == 1
    assert min((view.class_map > 0).mean() for view in views) > 0.3
