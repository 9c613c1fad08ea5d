import numpy as np
import pytest
from painted import COLOURS

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.prediction import LeafFlag, Prediction
from leafgauge.measuring.counted import counted
from leafgauge.measuring.options import checked_measuring_options
from leafgauge.measuring.photo import measure_photo
from leafgauge.measuring.summary import summarise
from leafgauge.photos.decode import Photo

CLASSES = Classes(("background", "leaf", "rust", "spot"))
CANOPY = Classes(("unlabelled", "rust"))


def measured(class_map, photo=None, prediction=None, classes=CLASSES, **options):
    photo, options = photo or Photo(COLOURS[class_map]), checked_measuring_options(**options)
    return measure_photo(
        "a", photo, counted(photo, prediction or Prediction(class_map), options), classes, options
    )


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
    result = measured(
        class_map, Photo(np.full((8, 8, 3), 90, np.uint8)), Prediction(class_map, flags=("odd",))
    )
    assert result.photo.flags == result.leaves[0].flags == ("odd", "greyscale")


def test_no_leaf_has_no_numbers():
    row = measured(np.zeros((8, 8), np.uint8)).photo
    assert (row.status, row.leaf_px, row.severity_pct, row.grade) == ("no_leaf", None, None, None)


def test_without_a_leaf_class_lesions_are_set_against_the_plant():
    scene = np.zeros((10, 10), np.uint8)
    scene[:3], scene[3] = 1, 2
    prediction = Prediction((scene == 2).astype(np.uint8))
    result = measured(scene, None, prediction, CANOPY)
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


@pytest.mark.parametrize(
    ("colour", "plant_pct"),
    [
        ((60, 130, 50), 100),  # green
        ((200, 190, 60), 100),  # yellow
        ((215, 155, 50), 100),  # orange
        ((190, 170, 110), 100),  # straw
        ((130, 100, 70), 0),  # soil, and so a dead brown leaf too
        ((170, 110, 80), 0),  # red soil
        ((150, 190, 240), 0),  # sky
        ((20, 150, 130), 100),  # waxy wheat in a cold light
        ((40, 200, 200), 0),  # a cyan backdrop
        ((20, 130, 190), 0),  # a blue one
    ],
)
def test_what_counts_as_plant(colour, plant_pct):
    photo = Photo(np.full((10, 10, 3), colour, np.uint8))
    assert measured(np.zeros((10, 10), np.uint8), photo, classes=CANOPY).photo.plant_pct == plant_pct


def test_the_plant_share_of_a_large_photo_is_sampled_without_bias():
    scene = np.random.default_rng(0).choice(3, (2000, 2500), p=[0.6, 0.3, 0.1]).astype(np.uint8)
    scene[scene == 2] = 1
    scene[:200] = 2
    row = measured(scene, None, Prediction((scene == 2).astype(np.uint8)), CANOPY, scale="cobb").photo
    assert row.plant_pct == pytest.approx(100 * np.mean(scene > 0), abs=0.2)
    assert row.scale_class == 60  # 10 of 46 parts are lesion, and 21.7 / 0.37 is 59


def two_leaves(gap):
    class_map = np.zeros((40, 90), np.uint8)
    class_map[5:35, 5:35], class_map[5:35, 35 + gap : 65 + gap] = 1, 1
    return class_map


def measured_leaves(leaf_map, class_map=None):
    class_map = np.uint8(leaf_map > 0) if class_map is None else class_map
    return measured(class_map, prediction=Prediction(class_map, leaf_map=leaf_map))


def test_leaves_that_touch_are_measured_apart_and_share_no_lesion():
    class_map = two_leaves(0)
    class_map[5:35, 67:80], class_map[10:20, 30:45] = 1, 2
    leaf_map = np.uint16(class_map > 0)
    leaf_map[5:35, 5:35], leaf_map[5:35, 35:65] = 65535, 7
    result = measured_leaves(leaf_map, class_map)
    assert [(leaf.leaf, leaf.leaf_px, leaf.lesion_px, leaf.x, leaf.flags) for leaf in result.leaves] == [
        (1, 900, 50, 19.5, ("leaves_touching",)),
        (2, 900, 100, 49.5, ("leaves_touching",)),
        (3, 390, 0, 73, ()),
    ]
    assert [(lesion.leaf, lesion.area_px) for lesion in result.lesions] == [(1, 50), (2, 100)]


def test_a_leaf_that_another_lies_across_is_one_leaf():
    leaf_map = np.zeros((70, 50), np.uint16)
    leaf_map[5:65, 20:30], leaf_map[30:40, 5:45], leaf_map[50:52, 22:25] = 1, 2, 0
    leaves = measured_leaves(leaf_map).leaves
    assert sorted((leaf.leaf_px, leaf.hole_px) for leaf in leaves) == [(400, 0), (494, 6)]


def test_a_gap_between_leaves_is_no_hole_and_no_hole_counts_twice():
    leaf_map = two_leaves(0).astype(np.uint16)
    leaf_map[5:35, 35:65], leaf_map[15:25, 32:38] = 2, 0
    assert measured_leaves(leaf_map).photo.hole_px == 0
    leaf_map[10:20, 45:55], leaf_map[12:14, 47:50] = 3, 0
    assert sorted(leaf.hole_px for leaf in measured_leaves(leaf_map).leaves) == [0, 0, 6]


def test_a_neighbour_within_the_box_does_not_touch():
    class_map = np.zeros((60, 60), np.uint8)
    class_map[5:55, 5:15], class_map[45:55, 5:55], class_map[5:30, 30:55] = 1, 1, 1
    assert measured(class_map).photo.flags == ()


def test_the_models_word_on_one_leaf_reaches_only_that_leaf():
    prediction = Prediction(two_leaves(10), leaf_flags=(LeafFlag("unsure", 50, 20),), doubt=0.4)
    result = measured(prediction.class_map, None, prediction)
    assert [leaf.flags for leaf in result.leaves] == [(), ("unsure",)]
    assert (result.photo.flags, result.photo.doubt) == (("unsure",), 0.4)


def test_an_enclosed_hole_is_reported_and_a_bite_is_not():
    class_map = two_leaves(10)
    class_map[10:14, 10:15], class_map[20:22, 20:23], class_map[5:15, 50:55] = 0, 0, 0
    result = measured(class_map)
    assert [(leaf.leaf_px, leaf.hole_px) for leaf in result.leaves] == [(874, 26), (850, 0)]
    assert result.photo.hole_px == 26


def test_transparent_pixels_do_not_count():
    class_map = two_leaves(10)
    opaque = np.tile(np.arange(90) < 25, (40, 1))
    assert [
        leaf.leaf_px for leaf in measured(class_map, Photo(COLOURS[class_map], opaque=opaque)).leaves
    ] == [600]
    assert class_map.sum() == 1800


@pytest.mark.parametrize(
    ("stored_dpi", "options", "source"),
    [(300, {}, "scanner"), (600, {"dpi": 300}, "dpi"), (600, {"px_per_mm": 300 / 25.4}, "px_per_mm")],
)
def test_a_10_by_20_rectangle_at_300_dpi(stored_dpi, options, source):
    class_map = np.pad(np.pad(np.full((10, 20), 2, np.uint8), 5, constant_values=1), 5)
    result = measured(class_map, Photo(COLOURS[class_map], stored_dpi), scale="horsfall-barratt", **options)
    row, (leaf,), (lesion,) = result.photo, result.leaves, result.lesions
    assert (row.scale_source, row.px_per_mm) == (source, pytest.approx(11.811024))
    assert (lesion.area_mm2, leaf.lesion_mm2, row.lesion_mm2) == pytest.approx([1.433689] * 3, abs=1e-6)
    assert (leaf.leaf_mm2, row.leaf_mm2) == pytest.approx([4.301067] * 2, abs=1e-6)
    lengths = lesion.diameter_mm, lesion.major_axis_mm, lesion.minor_axis_mm, lesion.perimeter_mm
    assert lengths == pytest.approx(np.array([15.957691, 23.065125, 11.489125, 56]) * 25.4 / 300)
    assert row.scale_class == leaf.scale_class == 5


def test_without_a_scale_millimetres_are_missing_with_a_hint():
    class_map = two_leaves(10)
    result = measured(class_map, Photo(COLOURS[class_map], unproven_dpi=300))
    assert (result.photo.scale_source, result.photo.lesion_mm2, result.leaves[0].leaf_mm2) == (None,) * 3
    assert "--dpi 300" in result.photo.message


@pytest.mark.parametrize(
    "options",
    [
        {"dpi": 0},
        {"px_per_mm": float("nan")},
        {"dpi": 300, "marker": True},
        {"scale": "cob"},
        {"severe_at": 0},
    ],
)
def test_bad_options_are_refused_by_name(options):
    with pytest.raises(LeafgaugeError, match="--" + next(iter(options)).replace("_", "-")):
        checked_measuring_options(**options)


def test_the_eaten_share_is_of_the_leaf_with_its_holes():
    class_map = two_leaves(10)
    class_map[10:19, 10:20] = 0
    result = measured(class_map)
    assert [row.eaten_pct for row in (*result.leaves, result.photo)] == [10, 0, 5]
    assert measured(class_map, classes=CANOPY).photo.eaten_pct is None


@pytest.mark.parametrize(
    ("colour", "is_yellowed"),
    [
        ((225, 190, 30), True),  # yellow
        ((140, 170, 50), True),  # yellowish green
        ((150, 90, 30), False),  # brown
        ((200, 180, 135), False),  # straw
        ((70, 65, 25), False),  # dark olive
        ((230, 130, 20), False),  # rust
        ((235, 235, 225), False),  # mildew
    ],
)
def test_chlorosis_is_the_yellowed_part_of_the_lesions(colour, is_yellowed):
    class_map = two_leaves(10)
    class_map[10:19, 10:30] = 2
    pixels = COLOURS[class_map]
    pixels[10:30, 10:20] = colour  # half of the lesion, and tissue that is not marked
    result = measured(class_map, Photo(pixels))
    expected = [10, 0, 5] if is_yellowed else [0, 0, 0]
    assert [row.chlorosis_pct for row in (*result.leaves, result.photo)] == expected


def test_chlorosis_is_missing_without_colour_unless_a_class_gives_it():
    class_map = two_leaves(10)
    class_map[10:19, 10:30] = 3
    grey = Photo(np.ascontiguousarray(COLOURS[class_map][..., [1, 1, 1]]))
    result = measured(class_map, grey)
    assert [row.chlorosis_pct for row in (*result.leaves, result.photo)] == [None] * 3
    result = measured(class_map, grey, classes=Classes(("background", "leaf", "rust", "chlorosis")))
    assert [row.chlorosis_pct for row in (*result.leaves, result.photo)] == [20, 0, 10]
