from contextlib import suppress

import numpy as np
import pytest

from leafgauge.core.brush import under_stroke
from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.measuring.masks import Masks
from leafgauge.review.viewer.edits import Edit, edited

LEAVES = Classes(("background", "leaf", "rust", "blight"))
CANOPY = Classes(("unlabelled", "rust"))


@pytest.fixture
def scene():
    """A 40 x 60 leaf with 10 x 10 of rust and 5 x 5 of blight, and a 20 x 20 leaf."""
    class_map = np.zeros((60, 120), np.uint8)
    class_map[10:50, 10:70] = 1
    class_map[20:30, 35:45] = 2
    class_map[40:45, 15:20] = 3
    class_map[10:30, 95:115] = 1
    return class_map


def changed(masks, tool, *points, classes=LEAVES, **options):
    return edited(None, masks, classes, Edit(tool=tool, points=list(points), **options)).tidied()


def apply(class_map, *arguments, **options):
    return changed(Masks(class_map), *arguments, **options).class_map


def leaf_areas(masks):
    return np.bincount(masks.numbers().ravel())[1:].tolist()


@pytest.fixture
def touching(scene):
    """The large leaf as two that meet in the middle of the rust."""
    leaf_map = Masks(scene).numbers() * 2
    leaf_map[10:50, 10:40] = 1
    return Masks(scene, leaf_map).tidied()


def areas(class_map):
    return np.bincount(class_map.ravel(), minlength=4)[1:].tolist()


def test_brush_paints_lesions_only_on_leaves_unless_told_otherwise(scene):
    across = (0.5, 12.5), (79.9, 12.5)
    assert areas(apply(scene, "brush", *across, class_id=2)) == [2675 - 60, 160, 25]
    assert areas(apply(scene, "brush", *across, class_id=2, inside_leaves=False)) == [2675 - 60, 180, 25]
    assert areas(scene) == [2675, 100, 25]


@pytest.mark.parametrize("width", [2.9, 5, 6.7, 12, 20])
def test_the_brush_covers_what_its_ring_shows(width):
    rng, leaf = np.random.default_rng(0), np.ones((60, 60), np.uint8)
    dabs = [apply(leaf, "brush", rng.uniform(20, 40, 2).tolist(), class_id=2, width=width) for _ in range(40)]
    assert np.mean([areas(dab)[1] for dab in dabs]) == pytest.approx(np.pi * width**2 / 4, rel=0.03)
    y, x = np.indices(leaf.shape) + 0.5
    for start, end in rng.uniform(-10, 70, (20, 2, 2)):
        along = ((x - start[0]) * (end - start)[0] + (y - start[1]) * (end - start)[1]) / sum(
            (end - start) ** 2
        )
        nearest = start + along.clip(0, 1)[..., None] * (end - start)
        window, stroke = under_stroke(covered := np.zeros_like(leaf), [start, end], width)
        window[stroke] = 1
        assert np.array_equal(covered, np.hypot(x - nearest[..., 0], y - nearest[..., 1]) <= width / 2)


def test_the_leaf_brush_mends_an_edge_without_wiping_lesions_and_heals_inside_a_leaf(scene):
    assert areas(apply(scene, "brush", (17, 42), (17, 55), width=1)) == [2675 + 6, 100, 25]
    assert areas(apply(scene, "brush", (40, 25), width=16)) == [2775, 0, 25]


def test_only_a_stroke_that_misses_the_leaves_is_told_of_the_box(scene):
    assert np.array_equal(apply(scene, "brush", (40, 25), class_id=2, width=4), scene)
    with pytest.raises(LeafgaugeError, match="untick"):
        apply(scene, "brush", (85, 50), class_id=2, width=4)


def test_a_fill_makes_a_lesion_of_a_hole_but_never_of_the_paper(scene):
    scene[12:15, 20:23] = 0
    assert areas(apply(scene, "fill", (21, 13), class_id=2))[1] == 109
    with pytest.raises(LeafgaugeError, match="untick"):
        apply(scene, "fill", (85, 50), class_id=2)
    with pytest.raises(LeafgaugeError, match="whole background"):
        apply(scene, "fill", (85, 50), class_id=2, inside_leaves=False)
    with pytest.raises(LeafgaugeError, match="whole background"):
        apply(np.zeros((9, 9), np.uint8), "fill", (4, 4), classes=CANOPY)


@pytest.mark.parametrize(
    ("class_id", "width", "message"), [(2, 14, "must touch a leaf"), (1, 6, "too small")]
)
def test_a_dab_beside_a_leaf_is_no_new_leaf(scene, class_id, width, message):
    with pytest.raises(LeafgaugeError, match=message):
        apply(scene, "brush", (85, 50), class_id=class_id, width=width, inside_leaves=False)


def test_eraser_takes_any_lesion_and_leaves_healthy_tissue(scene):
    assert areas(apply(scene, "eraser", (40, 30), class_id=2, width=300)) == [2800, 0, 0]
    assert areas(apply(scene, "eraser", (40, 30), class_id=1, width=300)) == [0, 0, 0]


def test_fill_renames_a_lesion_and_stays_inside_a_thin_outline(scene):
    assert areas(apply(scene, "fill", (40, 25), class_id=3)) == [2675, 0, 125]
    corners = np.array([(55, 30), (60, 35), (55, 40), (50, 35), (55, 30)]) + 0.5
    diamond = apply(scene, "brush", *corners.tolist(), class_id=2)
    assert areas(apply(diamond, "fill", (55, 35), class_id=2))[1] == 100 + 61


def test_one_click_removes_the_nearest_lesion_or_a_whole_leaf(scene):
    assert areas(apply(scene, "remove_lesion", (47, 25), width=8)) == [2775, 0, 25]
    assert areas(apply(scene, "remove_leaf", (40, 25))) == [400, 0, 0]


@pytest.mark.parametrize(
    ("tool", "points", "message"),
    [
        ("remove_lesion", [(60, 45)], "no lesion there"),
        ("remove_leaf", [(80, 5)], "no leaf there"),
        ("fill", [(120, 5)], "outside the photo"),
        ("merge", [(20, 20), (30, 20)], "from one leaf to its neighbour"),
        ("eraser", [(80, 5)], "no leaf there"),
        ("split", [(40, 0), (40, 30)], "right across"),
    ],
)
def test_a_tool_with_nothing_to_work_on_says_so(scene, tool, points, message):
    with pytest.raises(LeafgaugeError, match=message):
        apply(scene, tool, *points)


def test_any_line_across_a_leaf_splits_it_with_no_loss_and_merging_mends_it(scene):
    rng = np.random.default_rng(0)
    for _ in range(40):
        top, middle, bottom = rng.uniform(25, 55, 3)
        split = changed(Masks(scene), "split", (top, 5), (middle, 30), (bottom, 55))
        assert np.array_equal(split.class_map, scene)
        left, right, other = leaf_areas(split)
        assert (left + right, other) == (2400, 400)
        assert left == pytest.approx(40 * (0.2 * top + 0.6 * middle + 0.2 * bottom - 10), abs=45)
        assert changed(split, "merge", (12, 30), (68, 30)).equals(Masks(scene))


def test_pieces_that_lie_apart_are_merged_and_split_again(scene):
    merged = changed(Masks(scene), "merge", (60, 20), (100, 20))
    assert leaf_areas(merged) == [2800]
    assert leaf_areas(changed(merged, "eraser", (10, 10), (69, 10))) == [2740]
    assert changed(merged, "split", (80, 0), (80, 59)).equals(Masks(scene))


def test_each_tool_keeps_to_its_own_of_two_leaves_that_touch(touching):
    assert leaf_areas(changed(touching, "remove_leaf", (20, 20))) == [1200, 400]
    assert areas(changed(touching, "remove_lesion", (37, 25)).class_map) == [2725, 50, 25]
    assert areas(changed(touching, "fill", (60, 15), class_id=3).class_map) == [1525, 100, 1175]
    assert leaf_areas(changed(touching, "brush", (0, 12), (79, 12), class_id=2)) == [1200, 1200, 400]
    assert leaf_areas(changed(touching, "eraser", (0, 10), (79, 10))) == [1170, 1170, 400]


def test_painted_tissue_joins_the_nearest_leaf_that_it_touches(touching):
    assert leaf_areas(changed(touching, "brush", (10, 9), (69, 9))) == [1230, 1230, 400]
    assert leaf_areas(changed(touching, "brush", (70, 20), (93, 20))) == [1200, 1224, 400]
    outline = changed(touching, "brush", (80, 40), (95, 40), (95, 55), (80, 55), (80, 40))
    assert sorted(leaf_areas(outline)) == [60, 400, 1200, 1200]


def test_a_stroke_that_starts_beside_a_leaf_still_joins_it(scene):
    assert leaf_areas(changed(Masks(scene), "brush", (85, 40), (60, 40))) == [2416, 400]


def test_a_leaf_that_is_rubbed_right_through_becomes_two(scene):
    assert leaf_areas(changed(Masks(scene), "eraser", (30, 0), (30, 59), width=2)) == [760, 1560, 400]


def test_strokes_off_the_photo_change_nothing(scene):
    for point in ((-500, -500), (500, 20), (20, 500)):
        assert np.array_equal(apply(scene, "brush", point, width=30), scene)


def test_a_canopy_has_lesions_but_no_leaves():
    painted = apply(np.zeros((9, 9), np.uint8), "brush", (0, 4), (8, 4), classes=CANOPY)
    assert painted.sum() == 9
    assert not apply(painted, "eraser", (4, 4), width=20, classes=CANOPY).any()
    assert not apply(painted, "remove_lesion", (4, 4), classes=CANOPY).any()
    with pytest.raises(LeafgaugeError, match="no leaves"):
        apply(painted, "split", (4, 4), classes=CANOPY)


def test_cutting_leaves_no_crumb_to_count_as_a_leaf(scene):
    with pytest.raises(LeafgaugeError, match="right across"):
        apply(scene, "split", (5, 20), (20, 5))  # a corner of 6 px
    assert areas(apply(scene, "eraser", (105, 20), width=25)) == [2275, 100, 25]  # and not its corners
    rng = np.random.default_rng(0)
    for tool in ("split", "eraser") * 50:
        with suppress(LeafgaugeError):  # the line split nothing
            cut = changed(Masks(scene), tool, *rng.uniform(0, 70, (4, 2)).tolist(), width=rng.uniform(1, 20))
            assert min(leaf_areas(cut)) >= 16 and cut.class_map[10:30, 95:115].all()
            assert np.array_equal(cut.numbers() > 0, cut.class_map > 0)


def test_a_speck_of_leaf_is_removed_by_a_click_near_it(scene):
    speck = scene.copy()
    speck[50, 85] = 1
    assert np.array_equal(apply(speck, "remove_leaf", (88, 52), width=12), scene)
