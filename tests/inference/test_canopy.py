"""Crop stands, with a graph that goes by colour."""

import json

import cv2
import numpy as np
import pytest
from colour_graph import BROWN, GREEN, PURPLE, write_colour_model

import leafgauge
from leafgauge import LeafgaugeError
from leafgauge.inference.detail import detail_zoom
from leafgauge.inference.overlapping_tiles import Mosaic, tiles
from leafgauge.inference.stands.canopy import lesion_width, working_zoom
from leafgauge.model_folder.config import Scale


@pytest.fixture(scope="module")
def canopy_model(tmp_path_factory):
    folder = write_colour_model(tmp_path_factory.mktemp("canopy") / "model")
    scale = {"photo_px": 256**2, "framing_px": [256**2, 2e6], "lesion_width_px": [10, 40]}
    changes = {"kind": "canopy", "classes": {0: "unlabelled", 1: "rust", 2: "blotch"}, "scale": scale}
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    return folder


def stand(height, width):
    """Green, with grain as fine as its pixels."""
    grain = np.random.default_rng(0).integers(0, 30, (height, width, 1), np.uint8)
    return np.uint8(GREEN) + grain


def enlarged(photo, zoom):
    return cv2.resize(photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)


def test_lesions_across_tile_borders_count_once_and_keep_their_names(canopy_model):
    photo = stand(1216, 2400)
    photo[300:320, 100:2300] = BROWN
    photo[400:1100, 1190:1210] = PURPLE
    results = leafgauge.measure(photo, canopy_model)
    assert [(lesion.disease, lesion.area_px) for lesion in results.lesions] == [
        ("rust", pytest.approx(44_000, rel=0.02)),
        ("blotch", pytest.approx(14_000, rel=0.02)),
    ]
    row = results[0]
    assert (row.status, row.severity_pct, row.zoom) == ("ok", None, 1)
    assert row.cover_pct == pytest.approx(100 * 58_000 / (1216 * 2400), rel=0.02)


@pytest.mark.parametrize("shape", [(1, 1), (9, 40), (100, 31)])
def test_a_photo_smaller_than_a_tile_works(canopy_model, shape):
    assert leafgauge.measure(np.full((*shape, 3), BROWN, np.uint8), canopy_model)[
        0
    ].cover_pct == pytest.approx(100 * (shape != (1, 1)))


@pytest.mark.parametrize("side", [256, 800])
def test_an_enlarged_photo_is_seen_at_about_the_same_size(canopy_model, side):
    photo = stand(side, side)
    photo[100:120, 50:200] = BROWN
    alone, large = leafgauge.measure([photo, enlarged(photo, 4)], canopy_model)
    assert large.cover_pct == pytest.approx(alone.cover_pct, rel=0.1)
    assert 0.9 <= 4 * large.zoom / alone.zoom <= 1.9


def test_detail_is_what_is_left_after_enlarging():
    photo = stand(200, 300)
    assert detail_zoom(photo) == detail_zoom(np.zeros((50, 50, 3), np.uint8)) == 1
    assert [zoom * detail_zoom(enlarged(photo, zoom)) for zoom in (2, 4, 8)] == pytest.approx(
        [1.3] * 3, abs=0.3
    )


def test_a_large_sharp_photo_is_never_reduced_much():
    photo = stand(3000, 4000)
    assert working_zoom(photo, Scale(photo_px=256**2)) == pytest.approx(0.8)
    assert working_zoom(photo, Scale(photo_px=256**2, native=True)) == 1


def test_lesions_far_wider_than_the_trained_ones_are_seen_from_further_off(canopy_model):
    photo = cv2.circle(stand(1024, 1024), (500, 500), 200, BROWN, -1)
    chosen, forced = (leafgauge.measure(photo, canopy_model, zoom=zoom)[0] for zoom in (None, 1))
    assert (chosen.zoom, forced.zoom) == (pytest.approx(0.1, rel=0.1), 1)
    assert "out_of_scale" in forced.flags and "out_of_scale" not in chosen.flags


@pytest.mark.parametrize("backdrop", [(245, 245, 240), (15, 15, 15), (20, 130, 190)])
def test_leaves_on_a_plain_backdrop_are_flagged_as_detached(canopy_model, backdrop):
    photo = np.full((300, 400, 3), backdrop, np.uint8)
    photo[60:110, 30:370] = photo[180:230, 30:370] = stand(50, 340)
    assert leafgauge.measure(photo, canopy_model)[0].flags == ("detached_leaves",)


@pytest.mark.parametrize("sky_rows", [0, 120])
def test_neither_an_even_green_nor_the_sky_is_a_backdrop(canopy_model, sky_rows):
    photo = stand(300, 400)
    photo[:sky_rows] = (225, 230, 240)
    assert leafgauge.measure(photo, canopy_model)[0].flags == ()


def test_lesion_width_is_a_spot_s_diameter_and_twice_a_stripe_s_width():
    spot = cv2.circle(np.zeros((100, 100), np.uint8), (50, 50), 30, 1, -1) > 0
    assert lesion_width(spot) == pytest.approx(60, rel=0.08)
    assert lesion_width(np.pad(np.ones((10, 1000), bool), 1)) == pytest.approx(20, rel=0.02)
    assert lesion_width(np.eye(20, dtype=bool)) is None


def test_zoom_is_refused_where_it_means_nothing(colour_model, canopy_model):
    for model, zoom, message in ((colour_model, 0.5, "for canopy models"), (canopy_model, 0, "--zoom is 0")):
        with pytest.raises(LeafgaugeError, match=message):
            leafgauge.measure(stand(64, 64), model, zoom=zoom)


@pytest.mark.parametrize("seed", range(10))
def test_tiles_that_agree_join_exactly_and_those_that_differ_leave_no_step(seed):
    rng = np.random.default_rng(seed)
    width, height = (32 * rng.integers(4, 30, 2)).tolist()
    truth, grid = rng.random((height, width), np.float32), tiles(width, height, 256, 64)
    mosaic = Mosaic(2, grid, 1)
    for number, tile in enumerate(grid):
        mosaic.add(tile, [tile.of(truth), np.full((8, 8), number % 2, np.float32)])
    np.testing.assert_allclose(mosaic.planes[0], truth, atol=1e-4)
    assert max(np.abs(np.diff(mosaic.planes[1], axis=axis)).max() for axis in (0, 1)) < 0.08
