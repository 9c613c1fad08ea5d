import io

import numpy as np
import pytest
from PIL import Image

from leafgauge.core.classes import Classes
from leafgauge.measuring.masks import Masks
from leafgauge.review.viewer.tiles import mask_tile, photo_pyramid, photo_tile

CLASSES = Classes(("background", "leaf", "rust"))


def decoded(content, mode):
    return np.array(Image.open(io.BytesIO(content)).convert(mode))


@pytest.mark.parametrize(
    ("level", "column", "row", "shape", "left", "top"),
    [(0, 2, 1, (477, 953), 352, 176), (-1, 1, 0, (751, 477), 176, 600), (2, 9, 4, (1024, 1024), 384, 704)],
)
def test_photo_and_mask_tiles_show_a_square_in_the_same_place(level, column, row, shape, left, top):
    class_map = np.zeros((1501, 3001), np.uint8)
    class_map[1200:1240, 2400:2440] = 2
    photo = np.repeat(class_map[..., None] * 100, 3, axis=2)
    side = int(40 * 2.0**level)
    expected = np.zeros(shape, bool)
    expected[top : top + side, left : left + side] = True
    opacity = decoded(mask_tile(Masks(class_map), CLASSES, level, column, row), "RGBA")[..., 3]
    assert np.array_equal((opacity > 0) & (opacity < 255), expected)  # the outline covers none of it
    bright = decoded(photo_tile(photo_pyramid(photo), level, column, row), "L") > 100
    assert np.count_nonzero(bright != expected) <= 12  # rounded corners


def test_a_lesion_of_one_pixel_shows_from_afar():
    class_map = np.ones((2000, 2000), np.uint8)
    class_map[1001, 403] = 2
    assert decoded(mask_tile(Masks(class_map), CLASSES, -3, 0, 0), "RGBA")[126, 50].tolist() == [
        255,
        40,
        200,
        255,
    ]


@pytest.mark.parametrize("level", [-2, 0, 1])
def test_a_line_shows_between_leaves_that_touch(level):
    leaf_map = np.ones((80, 80), np.uint16)
    leaf_map[:, 40:] = 300
    tile = decoded(mask_tile(Masks(np.ones((80, 80), np.uint8), leaf_map), CLASSES, level, 0, 0), "RGBA")
    border = int(40 * 2.0**level)
    assert np.flatnonzero(tile[5, :, 3] == 255).tolist() == [border - 3, border - 2, border - 1]
