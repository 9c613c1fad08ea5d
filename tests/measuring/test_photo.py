import numpy as np
import pytest
from painted import COLOURS

from leafgauge.core.classes import Classes
from leafgauge.core.prediction import Prediction
from leafgauge.measuring.photo import measure_photo
from leafgauge.measuring.summary import summarise

CLASSES = Classes(("background", "leaf", "rust", "spot"))


def measured(class_map, **options):
    return measure_photo("a", COLOURS[class_map], Prediction(class_map), CLASSES, **options)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ((9, 1050, 50, 100), (12.5, "spot", "severe")),
        ((9, 90, 5, 5), (10, "rust", "severe")),
        ((9, 91, 9, 0), (9, "rust", "mild")),
        ((9, 91, 0, 0), (0, None, "healthy")),
        ((9, 0, 0, 0), (None, None, None)),
    ],
)
def test_severity_disease_and_grade(counts, expected):
    summary = summarise(np.repeat(np.arange(4, dtype=np.uint8), counts)[None], CLASSES)
    assert (summary.severity_pct, summary.disease, summary.grade) == expected


def test_two_leaves_are_measured_apart_and_pooled_in_the_photo():
    class_map = np.zeros((40, 100), np.uint8)
    class_map[5:15, 5:15], class_map[5:10, 5:15] = 1, 2
    class_map[5:25, 30:80], class_map[10:12, 40:45] = 1, 3
    result = measured(class_map, dpi=254, severe_at=6)
    assert [(leaf.severity_pct, leaf.disease, leaf.grade, leaf.x, leaf.y) for leaf in result.leaves] == [
        (50, "rust", "severe", 9.5, 9.5),
        (1, "spot", "mild", 54.5, 14.5),
    ]
    assert result.leaves[1].leaf_mm2 == pytest.approx(10)
    assert result.photo.severity_pct == pytest.approx(5.454545, abs=1e-6)
    assert (result.photo.grade, result.photo.cover_pct, result.photo.flags) == ("mild", 1.5, ())
    rust, spot = result.lesions
    assert (rust.red, rust.green, rust.blue, rust.hue_deg) == pytest.approx((150, 90, 30, 30))
    assert (spot.leaf, spot.lesion, spot.area_px, spot.x, spot.y, spot.score) == (2, 1, 10, 42, 10.5, None)


def test_the_three_tables_add_up():
    rng = np.random.default_rng(0)
    for _ in range(20):
        class_map = rng.choice(4, (20, 30), p=[0.6, 0.2, 0.1, 0.1]).astype(np.uint8)
        result = measured(class_map)
        assert sum(leaf.leaf_px for leaf in result.leaves) == result.photo.leaf_px == (class_map > 0).sum()
        assert sum(lesion.area_px for lesion in result.lesions) == (class_map > 1).sum()
        for leaf in result.leaves:
            areas = [lesion.area_px for lesion in result.lesions if lesion.leaf == leaf.leaf]
            assert (len(areas), sum(areas)) == (leaf.lesions, leaf.lesion_px)


def test_a_cut_blade_is_flagged_and_a_cut_stalk_is_not():
    class_map = np.zeros((60, 100), np.uint8)
    class_map[10:50, :40] = 1
    class_map[10:50, 50:90], class_map[50:, 68:71] = 1, 1
    result = measured(class_map)
    assert [leaf.flags for leaf in result.leaves] == [("cut_by_edge",), ()]
    assert result.photo.flags == ("cut_by_edge",)


def test_the_models_flags_are_kept_and_a_grey_photo_gets_its_own():
    class_map = np.pad(np.ones((4, 4), np.uint8), 2)
    result = measure_photo(
        "a", np.full((8, 8, 3), 90, np.uint8), Prediction(class_map, flags=("odd",)), CLASSES
    )
    assert result.photo.flags == result.leaves[0].flags == ("odd", "greyscale")


def test_no_leaf_has_no_numbers():
    row = measured(np.zeros((8, 8), np.uint8)).photo
    assert (row.status, row.leaf_px, row.severity_pct, row.grade) == ("no_leaf", None, None, None)


def test_without_a_leaf_class_lesions_are_set_against_the_plant():
    scene = np.zeros((10, 10), np.uint8)
    scene[:3], scene[3] = 1, 2
    prediction = Prediction((scene == 2).astype(np.uint8))
    result = measure_photo("a", COLOURS[scene], prediction, Classes(("unlabelled", "rust")))
    row = result.photo
    assert (row.status, row.disease, row.severity_pct, row.grade, row.leaves) == (
        "ok",
        "rust",
        None,
        None,
        None,
    )
    assert (row.cover_pct, row.plant_pct, row.plant_cover_pct) == (10, 40, 25)
    assert [(lesion.leaf, lesion.area_px) for lesion in result.lesions] == [(None, 10)]
