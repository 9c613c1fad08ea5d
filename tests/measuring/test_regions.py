import cv2
import numpy as np
import pytest

from leafgauge.core.classes import Classes
from leafgauge.core.prediction import Prediction
from leafgauge.measuring.regions import find_leaves, find_regions, region_instances
from leafgauge.measuring.shape import convex_areas_px, shape_of

CLASSES = Classes(("background", "leaf", "rust", "spot"))


def only_shape(marked):
    (region,) = find_regions(np.array(marked, np.uint8))
    return shape_of(region, cv2.moments(region.mask()), *convex_areas_px([region]))


@pytest.mark.parametrize("density", [0.2, 0.45, 0.6, 0.9])
def test_traced_regions_are_exactly_the_connected_components(density):
    rng = np.random.default_rng(0)
    for _ in range(50):
        marked = rng.random(rng.integers(1, 40, 2)) < density
        count, labels = cv2.connectedComponents(marked.view(np.uint8), connectivity=8)
        regions = find_regions(marked)
        assert len(regions) == count - 1
        for region in regions:
            (label,) = np.unique(region.crop(labels)[region.mask() > 0])
            assert label > 0
            assert region.mask().sum() == (labels == label).sum()


def test_an_island_in_a_hole_is_a_region_of_its_own():
    marked = np.ones((9, 9), bool)
    marked[2:7, 2:7] = False
    marked[4, 4] = True
    assert [region.mask().sum() for region in find_regions(marked)] == [56, 1]


def test_leaves_are_numbered_in_reading_order():
    class_map = np.zeros((60, 60), np.uint8)
    for x, y in [(5, 8), (35, 2), (5, 35), (35, 38)]:
        class_map[y : y + 20, x : x + 20] = 1
    assert [(leaf.x, leaf.y) for leaf in find_leaves(class_map)] == [(5, 8), (35, 2), (5, 35), (35, 38)]


def test_instances_carry_their_place_and_mean_confidence():
    class_map = np.ones((8, 8), np.uint8)
    class_map[0:2, 2:6], class_map[2:4, 4:6] = 2, 3
    confidence = np.array([[51, 255], [0, 0]], np.uint8).repeat(4, 0).repeat(4, 1)
    leaf, rust, spot = region_instances(Prediction(class_map, confidence), CLASSES)
    assert (leaf.class_id, leaf.mask.sum(), leaf.score) == (1, 64, 1)
    assert (rust.class_id, rust.origin_xy, rust.box_xyxy, rust.score) == (2, (2, 0), (2, 0, 6, 2), 0.6)
    assert (spot.class_id, spot.mask.sum(), spot.score) == (3, 4, 1)


def test_the_shape_of_a_10_by_20_rectangle():
    shape = only_shape(np.pad(np.ones((10, 20)), 3))
    assert shape._asdict() == pytest.approx(
        {
            "area_px": 200,
            "x": 12.5,
            "y": 7.5,
            "diameter_px": 15.957691,
            "major_axis_px": 23.065125,
            "minor_axis_px": 11.489125,
            "eccentricity": 0.867110,
            "solidity": 1,
            "perimeter_px": 56,
            "circularity": 0.801427,
        },
        abs=1e-6,
    )


def test_the_smallest_shapes():
    pixel, diagonal = only_shape([[1]]), only_shape(np.eye(2))
    assert (pixel.eccentricity, pixel.solidity, pixel.circularity) == (0, 1, None)
    assert (diagonal.area_px, diagonal.eccentricity, diagonal.minor_axis_px, diagonal.solidity) == (
        2,
        1,
        0,
        1,
    )
    assert only_shape([[1, 0, 1], [1, 0, 1], [1, 1, 1]]).solidity == 7 / 9


def test_solidity_counts_the_pixel_centres_within_the_hull():
    regions = find_regions(np.random.default_rng(0).random((60, 60)) < 0.38)
    for region, convex_area in zip(regions, convex_areas_px(regions), strict=True):
        pixels = np.argwhere(mask := region.mask())
        midpoints = (pixels[:, None] + [(0.5, 0), (-0.5, 0), (0, 0.5), (0, -0.5)]).reshape(-1, 2)
        hull = cv2.convexHull(midpoints.astype(np.float32))
        within = sum(cv2.pointPolygonTest(hull, point, False) >= 0 for point in np.ndindex(mask.shape))
        assert convex_area == within
