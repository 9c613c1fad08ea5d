from itertools import pairwise

import numpy as np
import pytest
from colour_graph import BROWN, GREEN, PURPLE

import leafgauge
from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.measuring.masks import Masks
from leafgauge.teaching.one_photo import more_or_less, with_spots_like
from leafgauge.teaching.sources import seen_by

CLASSES = Classes(("background", "leaf", "rust"))


@pytest.fixture
def photo():
    pixels = np.full((256, 256, 3), 200, np.uint8)
    pixels[40:220, 40:220] = GREEN
    return pixels


def test_more_lesion_only_adds_less_only_takes_and_what_was_painted_stays(photo, colour_model):
    photo[80:120, 60:200] = np.linspace(BROWN, GREEN, 140)
    seen = seen_by(leafgauge.load_model(colour_model), photo)
    class_map = seen.prediction.class_map.copy()
    class_map[85:95, 65:190], class_map[180:190, 60:70] = 1, 3
    is_painted = class_map != seen.prediction.class_map
    maps = [more_or_less(seen, Masks(class_map), amount).class_map for amount in (-1, -0.4, 0, 1)]
    assert np.array_equal(maps[2], class_map)
    for less, more in pairwise(maps):
        assert (more[less > 1] > 1).all() and np.count_nonzero(more > 1) > np.count_nonzero(less > 1)
    for moved in maps:
        assert np.array_equal(moved[is_painted], class_map[is_painted])
        assert np.array_equal(moved > 0, class_map > 0)


def test_spots_are_alike_in_colour_and_size_and_lie_on_a_leaf(photo):
    masks, alike = Masks(np.uint8(photo[..., 0] != 200)), np.zeros((256, 256), bool)
    for top, left, side in ((60, 60, 8), (60, 100, 6), (100, 180, 12)):
        alike[top : top + side, left : left + side] = True
    photo[alike] = photo[150:210, 50:110] = photo[10:18, 10:18] = BROWN
    photo[100:108, 100:108] = PURPLE
    marked = with_spots_like(photo, masks, CLASSES, 63, 63, 2).class_map == 2
    assert np.array_equal(marked, alike)
    for x, y, message in ((14, 14, "no leaf"), (160, 160, "no spot")):
        with pytest.raises(LeafgaugeError, match=message):
            with_spots_like(photo, masks, CLASSES, x, y, 2)
