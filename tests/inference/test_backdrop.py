"""Outlines on a plain backdrop, where the network is deliberately wrong."""

import cv2
import numpy as np
import pytest
from colour_graph import BROWN, GREEN

import leafgauge
from leafgauge.inference.backdrop import find_backdrop
from leafgauge.inference.leaves.colour_fit import fit_colours

TAN = (176, 165, 110)  # the colour graph takes it for background


def surface(colour, seed=0, side=256):
    """Unevenly lit, with a sensor's noise."""
    rng = np.random.default_rng(seed)
    light = 1 + rng.uniform(-0.15, 0.15) * np.linspace(-1, 1, side)[:, None, None]
    return np.clip(light * colour + rng.normal(0, 2, (side, side, 3)), 0, 255).astype(np.uint8)


def with_leaf(photo):
    photo[28:228, 78:178] = GREEN
    return photo


@pytest.mark.parametrize(
    "colour", [(245, 245, 245), (8, 8, 8), (60, 130, 190), (130, 125, 135), (10, 10, 170)]
)
@pytest.mark.parametrize("seed", range(3))
def test_the_backdrop_s_colour_is_known_under_the_leaf_too(colour, seed):
    backdrop = find_backdrop(with_leaf(surface(colour, seed)))
    assert backdrop.is_shown.mean() == pytest.approx(1 - 20_000 / 256**2, abs=0.04)
    assert backdrop.field[16, 16] == pytest.approx(colour, abs=4)


def test_paper_wins_over_the_table_around_it():
    photo = surface((90, 60, 40))
    photo[14:-14, 14:-14] = 240
    assert find_backdrop(with_leaf(photo)).field[16, 16] == pytest.approx([240] * 3, abs=2)


def test_gravel_is_no_plain_backdrop():
    stones = np.random.default_rng(0).integers(20, 230, (64, 64, 1), np.uint8)
    assert find_backdrop(with_leaf(stones.repeat(4, 0).repeat(4, 1).repeat(3, 2))) is None


def test_colours_are_told_apart_where_no_plane_could():
    pixels = np.uint8([[GREEN, (128, 128, 128), (150, 60, 160)]])
    is_grey = np.array([[False, True, False]])
    assert (fit_colours(pixels, ~is_grey, is_grey).logits(pixels) > 0).tolist() == [[True, False, True]]


def test_a_hole_that_the_network_fills_is_found(colour_model):
    model, photo = leafgauge.load_model(colour_model), with_leaf(surface((240, 240, 240)))
    whole = model.runners["maps"](photo, 0)
    model.runners["maps"] = lambda pixels, score: whole
    photo[60:80, 100:130] = photo[150:152, 120:122] = 240  # the second is a glint
    class_map = model.predict(photo).class_map
    assert np.count_nonzero(class_map) == 19_400
    assert not class_map[60:80, 100:130].any()


@pytest.mark.parametrize("colour", [(240, 240, 240), (8, 8, 8), (130, 125, 135)])
def test_a_dead_tip_that_the_network_misses_is_leaf_and_lesion(colour_model, colour):
    photo = with_leaf(surface(colour))
    photo[28:88] = surface(colour)[28:88]
    cv2.fillPoly(photo, [np.array([(78, 87), (177, 87), (128, 8)])], TAN)
    row = leafgauge.measure(photo, colour_model)[0]
    assert (row.leaves, row.leaf_px) == (1, pytest.approx(18_000, rel=0.01))
    assert row.severity_pct == pytest.approx(100 * 4 / 18, abs=0.6)


def test_a_finger_that_holds_the_leaf_is_no_part_of_it(colour_model):
    photo = with_leaf(surface((240, 240, 240)))
    photo[100:140, 178:] = TAN
    row = leafgauge.measure(photo, colour_model)[0]
    assert (row.leaf_px, row.severity_pct) == (20_000, 0)


def test_a_label_that_touches_the_leaf_is_no_part_of_it(colour_model):
    photo = with_leaf(surface((240, 240, 240)))
    photo[100:140, 178:230] = TAN
    row = leafgauge.measure(photo, colour_model)[0]
    assert (row.leaf_px, row.severity_pct) == (20_000, 0)


def test_a_green_mat_around_the_sheet_is_no_leaf(colour_model):
    photo = np.full((600, 800, 3), GREEN, np.uint8)
    photo[60:540, 80:720] = 245
    photo[200:400, 300:400] = GREEN
    row = leafgauge.measure(photo, colour_model)[0]
    assert (row.leaves, row.leaf_px) == (1, pytest.approx(20_000, rel=0.01))


def test_a_warm_shadow_is_no_dead_margin(colour_model):
    photo = np.full((256, 256, 3), 240, np.uint8)
    photo[28:228, 178:218] = np.linspace((120, 110, 75), (240, 240, 240), 40)
    row = leafgauge.measure(with_leaf(photo), colour_model)[0]
    assert (row.leaf_px, row.severity_pct) == (20_000, 0)


def test_narrow_leaves_from_edge_to_edge_each_get_their_row(colour_model):
    photo = np.full((2400, 3000, 3), 235, np.uint8)
    for number in range(20):
        left = 100 + 140 * number
        photo[:, left : left + 100] = GREEN
        photo[1000 : 1000 + 24 * number, left : left + 100] = BROWN
    leaves = leafgauge.measure(photo, colour_model).leaves
    assert [leaf.leaf_px for leaf in leaves] == pytest.approx([240_000] * 20, rel=0.01)
    assert [leaf.severity_pct for leaf in leaves] == pytest.approx(list(range(20)), abs=0.1)


def test_a_hole_nearly_as_wide_as_its_leaf_leaves_it_one(colour_model):
    photo = cv2.ellipse(np.full((400, 500, 3), 255, np.uint8), (250, 200), (200, 70), 0, 0, 360, GREEN, -1)
    (leaf,) = leafgauge.measure(cv2.circle(photo, (250, 200), 55, (255,) * 3, -1), colour_model).leaves
    assert leaf.eaten_pct == pytest.approx(100 * 55**2 / (200 * 70), abs=0.7)
