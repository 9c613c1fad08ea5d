import numpy as np
import pytest

from leafgauge.measuring.regions import find_leaves
from leafgauge.photos.drawn import draw_leaf, draw_sheet


@pytest.mark.parametrize(("disease", "lesion"), [(None, []), ("early_blight", [2]), ("late_blight", [3])])
@pytest.mark.parametrize("size", [64, 256])
def test_the_class_map_is_true_of_the_drawing(disease, lesion, size):
    photo, class_map = draw_leaf(np.random.default_rng(1), size=size, disease=disease)
    assert np.unique(class_map).tolist() == [0, 1, *lesion]
    assert len(find_leaves(class_map)) == 1
    is_green = photo[..., 1] > photo[..., 0]
    assert is_green[class_map == 1].mean() > 0.8
    assert is_green[class_map != 1].mean() < 0.1


def test_a_seed_gives_the_same_sheet_of_separate_leaves():
    first, second = (draw_sheet(np.random.default_rng(2), [None, "late_blight"] * 2, size=96) for _ in "12")
    assert np.array_equal(first[0], second[0])
    assert len(find_leaves(first[1])) == 4
