import cv2
import numpy as np

from leafgauge.measuring.masks import Masks


def test_any_leaf_map_keeps_its_leaves_and_gets_one_numbering():
    rng = np.random.default_rng(0)
    for _ in range(150):
        cells = rng.integers(0, 5, rng.integers(1, 9, 2)).astype(np.uint16)
        leaf_map = cells.repeat(rng.integers(1, 4), 0).repeat(rng.integers(1, 4), 1)
        class_map = np.uint8(leaf_map > 0)
        tidy = Masks(class_map, leaf_map).tidied()
        pairs = set(zip(leaf_map.ravel().tolist(), tidy.numbers().ravel().tolist(), strict=True)) - {(0, 0)}
        assert sorted(old for old, _ in pairs) == np.unique(leaf_map[leaf_map > 0]).tolist()
        assert sorted(new for _, new in pairs) == list(range(1, len(pairs) + 1))
        renumbered = np.uint16([0, *rng.permutation([3, 255, 256, 65535])])[leaf_map]
        assert Masks(class_map, renumbered).tidied().equals(tidy)


def test_numbers_that_only_repeat_the_regions_are_left_out():
    class_map = np.uint8(np.random.default_rng(0).random((30, 30)) > 0.7)
    regions = cv2.connectedComponents(class_map, ltype=cv2.CV_16U)[1]
    assert Masks(class_map, regions).tidied().leaf_map is None
    assert Masks(class_map, regions.clip(max=1)).tidied().leaf_map is not None
