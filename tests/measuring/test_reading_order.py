import numpy as np
import pytest

from leafgauge.measuring.reading_order import Box, reading_order


def assert_read_as_listed(boxes):
    shuffled = np.random.default_rng(0).permutation(len(boxes))
    assert shuffled[reading_order([boxes[index] for index in shuffled])].tolist() == list(range(len(boxes)))


@pytest.mark.parametrize("aligned", [-0.5, 0, 0.5], ids=["tops", "centres", "bottoms"])
@pytest.mark.parametrize("slope", [-0.1, 0, 0.1])
def test_ragged_sloping_rows_of_unequal_leaves(aligned, slope):
    rng = np.random.default_rng(0)
    for _ in range(50):
        boxes = []
        for row in range(4):
            for column in range(rng.integers(3, 8)):
                x, height = 100 * column + rng.uniform(-15, 15), rng.uniform(50, 130)
                y = 160 * row + slope * x + aligned * (130 - height) + rng.uniform(-10, 10)
                boxes.append(Box(x, y, rng.uniform(40, 70), height))
        assert_read_as_listed(boxes)


def test_long_slanting_leaves_whose_boxes_overlap():
    assert_read_as_listed(
        [Box(500 + shift, 30 * row, 900, 120) for row, shift in enumerate((20, -30, 0, -40))]
    )
    assert_read_as_listed(
        [Box(30 * row, 500 + shift, 120, 900) for row, shift in enumerate((20, -30, 0, -40))]
    )


def test_a_long_leaf_beside_two_rows_does_not_join_them():
    top, bottom = ([Box(x, y, 60, 80) for x in (0, 200, 300)] for y in (0, 100))
    assert_read_as_listed([top[0], Box(100, 45, 60, 180), *top[1:], *bottom])
