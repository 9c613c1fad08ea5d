"""Scale, several leaves and clean-up, with a graph that goes by colour."""

import cv2
import numpy as np
import pytest
from colour_graph import BROWN, GREEN, PURPLE, write_colour_model

import leafgauge
from leafgauge.inference.leaves.width import mean_width
from leafgauge.inference.overlapping_tiles import tiles


def leaf_photo(spot_rows=20, colour=BROWN):
    """A leaf of 200 x 100 px with a spot 40 px wide: each of its rows is 0.2 % of the leaf."""
    photo = np.full((256, 256, 3), 255, np.uint8)
    photo[28:228, 78:178] = GREEN
    photo[60 : 60 + spot_rows, 100:140] = colour
    return photo


@pytest.mark.parametrize("zoom", [1, 3, 12])
def test_severity_is_the_same_at_any_size(colour_model, zoom):
    row = leafgauge.measure(leaf_photo().repeat(zoom, 0).repeat(zoom, 1), colour_model)[0]
    assert row.severity_pct == pytest.approx(4, abs=0.05)
    assert row.leaf_px == pytest.approx(20_000 * zoom**2, rel=0.005)


def test_twelve_leaves_on_a_sheet_each_get_their_own_severity_and_disease(colour_model):
    cells = [leaf_photo(5 * number, (BROWN, PURPLE)[number % 2]) for number in range(12)]
    sheet = np.vstack([np.hstack(cells[first : first + 4]) for first in (0, 4, 8)])
    leaves = leafgauge.measure(sheet, colour_model).leaves
    assert [leaf.severity_pct for leaf in leaves] == pytest.approx(list(range(12)), abs=0.3)
    assert [leaf.disease for leaf in leaves[:4]] == [None, "late_blight", "early_blight", "late_blight"]


def test_a_far_leaf_is_measured_at_the_trained_scale(colour_model):
    photo = np.full((3000, 4000, 3), 255, np.uint8)
    photo[1000:1256, 2500:2756] = leaf_photo(spot_rows=5)  # a third of a pixel on the first reduced copy
    assert leafgauge.measure(photo, colour_model)[0].severity_pct == pytest.approx(1, abs=0.2)


def test_a_long_leaf_keeps_its_small_spots(colour_model):
    photo = np.full((300, 4000, 3), 255, np.uint8)
    photo[90:210, 100:3900] = GREEN
    for x in range(150, 3850, 100):
        photo[148:153, x : x + 5] = BROWN
    (leaf,) = leafgauge.measure(photo, colour_model).leaves
    assert leaf.lesions == 37
    assert leaf.leaf_px == pytest.approx(120 * 3800, rel=0.01)


def test_tiles_far_from_a_slanted_leaf_are_skipped_and_nothing_is_lost(colour_model, monkeypatch):
    photo = cv2.line(np.full((3000, 3000, 3), 255, np.uint8), (150, 150), (2850, 2850), GREEN, 100)
    for at in range(200, 2850, 100):
        photo[at : at + 6, at : at + 6] = BROWN
    model, shown = leafgauge.load_model(colour_model), []
    run = model.runners["maps"]
    model.runners["maps"] = lambda pixels, score: shown.append(pixels.size) or run(pixels, score)
    sparing, spared_px = model.predict(photo).class_map, sum(shown)
    monkeypatch.setattr("leafgauge.inference.leaves.patches.Patch.is_near", lambda *_: True)
    assert np.array_equal(model.predict(photo).class_map, sparing)
    assert spared_px < 0.85 * (sum(shown) - spared_px)
    assert cv2.connectedComponents(np.uint8(sparing > 1))[0] == 1 + 27


def test_crumbs_and_specks_are_not_counted(colour_model):
    photo = leaf_photo()
    photo[5:25, 5:25] = GREEN
    photo[200:202, 100:102] = BROWN
    row = leafgauge.measure(photo, colour_model)[0]
    assert (row.leaves, row.leaf_px, row.lesion_px) == (1, 20_000, 800)


@pytest.mark.parametrize(("spot_rows", "grade", "lesion_px"), [(2, "healthy", 0), (3, "mild", 120)])
def test_less_than_the_model_s_floor_is_no_diagnosis(tmp_path, spot_rows, grade, lesion_px):
    model = write_colour_model(tmp_path / "model", min_severity_pct=0.5)
    row = leafgauge.measure(leaf_photo(spot_rows), model)[0]
    assert (row.grade, row.lesion_px) == (grade, lesion_px)


@pytest.mark.parametrize(("one_disease", "areas"), [(False, [800, 100]), (True, [900, 0])])
def test_two_diseases_stay_apart_unless_the_model_knows_one_a_leaf(tmp_path, one_disease, areas):
    photo = leaf_photo()
    photo[150:160, 100:110] = PURPLE
    model = leafgauge.load_model(write_colour_model(tmp_path / "model", one_disease_per_leaf=one_disease))
    assert np.bincount(model.predict(photo).class_map.ravel(), minlength=4)[2:].tolist() == areas


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (256, 256), (2000, 1500)])
def test_a_blank_photo_of_any_shape_has_no_leaf(colour_model, shape):
    assert leafgauge.measure(np.full((*shape, 3), 200, np.uint8), colour_model)[0].status == "no_leaf"


def test_a_leaf_with_few_pixels_is_flagged(colour_model):
    row = leafgauge.measure(leaf_photo()[::4, ::4], colour_model)[0]
    assert "low_resolution" in row.flags
    assert row.severity_pct == pytest.approx(4, abs=0.5)


def test_mean_width_ignores_the_leaf_s_angle():
    y, x = np.indices((300, 300)) - 150
    for angle in np.linspace(0, np.pi, 7):
        along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        assert mean_width((abs(along) < 120) & (abs(across) < 20)) == pytest.approx(40, abs=1.5)


@pytest.mark.parametrize("seed", range(20))
def test_tiles_cover_everything_and_stay_inside(seed):
    width, height, side = 32 * np.random.default_rng(seed).integers(1, [60, 60, 20])
    covered = np.zeros((height, width), bool)
    for tile in tiles(width, height, side, side // 4):
        assert tile.of(covered).shape[::-1] == tile.size_wh
        assert max(tile.size_wh) <= side and not any(length % 32 for length in tile.size_wh)
        tile.of(covered)[:] = True
    assert covered.all()


def test_a_small_leaf_beside_a_large_one_is_measured(colour_model):
    photo = np.full((2400, 2400, 3), 255, np.uint8)
    photo[200:2200, 200:1300] = GREEN
    photo[1000:1256, 1800:2056] = leaf_photo()  # under 1 % of the large leaf
    results = leafgauge.measure(photo, colour_model)
    assert [leaf.severity_pct for leaf in results.leaves] == pytest.approx([0, 4], abs=0.2)
    assert not results[0].flags
