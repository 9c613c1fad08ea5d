"""The scale from a square, a disc or four dots."""

import csv
from pathlib import Path

import cv2
import numpy as np
import pytest

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.prediction import Prediction
from leafgauge.measuring.calibration.reference import parse_reference
from leafgauge.measuring.calibration.reference_finding import find_reference
from leafgauge.measuring.counted import counted
from leafgauge.measuring.options import MeasuringOptions
from leafgauge.measuring.photo import measure_photo
from leafgauge.photos.decode import Photo, open_photo

CLASSES = Classes(("background", "leaf", "rust"))
EATEN = Path(__file__).parents[4] / "shared/data/scans/eaten"
PX_PER_MM, LEAF_MM2 = 8, np.pi * 45 * 22
PAPER, GREEN = (232, 230, 224), (50, 120, 45)


def table(backdrop=PAPER):
    """A leaf with a round spot and a round hole, either of which could pass for a disc."""
    scene = cv2.ellipse(
        np.full((1600, 1600, 3), backdrop, np.uint8), (800, 800), (360, 176), 20, 0, 360, GREEN, -1
    )
    cv2.circle(scene, (700, 760), 50, (110, 70, 30), -1)
    return cv2.circle(scene, (900, 840), 50, backdrop, -1)


def with_square(scene, colour, centre=(300, 300), degrees=0.0):
    corners = cv2.boxPoints((centre, (20 * PX_PER_MM - 1,) * 2, degrees))
    return cv2.fillConvexPoly(scene, np.rint(corners).astype(np.int32), colour)


def measured(scene, reference, tilt=None, seed=0):
    """The model is taken to call the leaf and the top left corner's object a leaf."""
    found = cv2.ellipse(np.zeros(scene.shape[:2], np.uint8), (800, 800), (360, 176), 20, 0, 360, 1, -1)
    found[200:400, 200:400] = (scene[200:400, 200:400] != scene[0, 0]).any(axis=2)
    if tilt is not None:
        scene = cv2.warpPerspective(scene, tilt, (1600, 1600), borderValue=PAPER)
        found = cv2.warpPerspective(found, tilt, (1600, 1600), flags=cv2.INTER_NEAREST)
    pixels = cv2.GaussianBlur(cv2.resize(scene, (800, 800), interpolation=cv2.INTER_AREA), (0, 0), 1.0)
    pixels = pixels * np.linspace(0.85, 1, 800)[:, None] + np.random.default_rng(seed).normal(
        0, 2, pixels.shape
    )
    return row_of(Photo(pixels.clip(0, 255).astype(np.uint8)), found[::2, ::2].copy(), reference)


def row_of(photo, class_map, reference):
    options = MeasuringOptions(reference=reference)
    return measure_photo("a", photo, counted(photo, Prediction(class_map), options), CLASSES, options).photo


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", ["square", "disc"])
def test_a_square_or_disc_gives_the_scale_and_is_no_leaf(kind, seed):
    backdrop, colour = [
        (PAPER, (20, 20, 20)),
        (PAPER, (200, 30, 30)),
        (PAPER, (40, 150, 60)),
        (PAPER, (170, 130, 60)),
        ((30, 60, 170), (240, 240, 240)),
        ((15, 15, 15), (200, 30, 30)),
    ][seed]
    scene = table(backdrop)
    if kind == "square":
        with_square(scene, colour, degrees=np.random.default_rng(seed).uniform(0, 15))
    else:
        cv2.circle(scene, (300, 300), 10 * PX_PER_MM, colour, -1)
    row = measured(scene, f"{kind}:20", seed=seed)
    assert (row.scale_source, row.leaves) == (kind, 1)
    assert row.leaf_mm2 == pytest.approx(LEAF_MM2, rel=0.02)


@pytest.mark.parametrize("seed", range(4))
def test_four_dots_correct_perspective(seed):
    scene, dots = table(), np.float32([(240, 240), (1360, 240), (1360, 1200), (240, 1200)])
    for centre in dots.astype(int).tolist():
        cv2.circle(scene, centre, 20, (30, 30, 30), -1)
    seen = dots + np.random.default_rng(seed).uniform(-80, 80, (4, 2)).astype(np.float32)
    row = measured(scene, "dots:12x14 cm", cv2.getPerspectiveTransform(dots, seen))
    assert (row.scale_source, row.leaves) == ("dots", 1)
    assert row.leaf_mm2 == pytest.approx(LEAF_MM2, rel=0.015)


@pytest.mark.parametrize(
    ("reference", "words"), [("disc:20", "No disc"), ("dots:100", "No four dots"), ("square:20", "2 squares")]
)
def test_without_one_clear_reference_there_are_no_millimetres(reference, words):
    row = measured(with_square(with_square(table(), (0, 0, 0)), (200, 0, 0), (1300, 300)), reference)
    assert (row.leaf_mm2, row.scale_source) == (None, None)
    assert words in row.message
    assert "no_marker" in row.flags


@pytest.mark.parametrize("text", ["20", "square", "square:0", "disc:20x30", "star:5", "dots:1,700"])
def test_a_reference_needs_a_shape_and_a_size(text):
    with pytest.raises(LeafgaugeError, match="Give a shape and its size"):
        parse_reference(text)


@pytest.mark.skipif(not EATEN.is_dir(), reason="needs the real scans")
def test_areas_on_a_light_box_agree_with_leafbyte():
    for known in csv.DictReader((EATEN / "reference.csv").read_text().splitlines()):
        photo = open_photo(EATEN / "images" / known["photo"])
        is_dark = np.zeros(photo.pixels.shape[:2], np.uint8)
        is_dark[350:950, 140:760] = photo.pixels[350:950, 140:760, 2] < 90
        outlines = cv2.findContours(is_dark, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        leaf = cv2.fillPoly(np.zeros_like(is_dark), [max(outlines, key=cv2.contourArea)], 1)
        area = row_of(photo, leaf, "dots:170").leaf_mm2
        assert area == pytest.approx(float(known["whole_leaf_mm2"]), rel=0.05), known["photo"]


COPPER, TAN, BLACK, WHITE, BLUE = (170, 110, 70), (150, 130, 50), (15, 15, 15), (245, 245, 245), (30, 60, 170)
CORNERS = [(200, 100), (600, 100), (600, 500), (200, 500)]


def laid_out(backdrop, *, cards=(), discs=(), leaf=True):
    """Cards are (left, top, width, height, colour), and discs (centre, radius, colour, mottling)."""
    rng, scene = np.random.default_rng(0), np.full((600, 800, 3), backdrop, np.uint8)
    for left, top, width, height, colour in cards:
        scene[top : top + height, left : left + width] = colour
    if leaf:
        cv2.ellipse(scene, (420, 320), (150, 70), 20, 0, 360, GREEN, -1)
    mottle = cv2.GaussianBlur(rng.normal(size=scene.shape[:2]), (0, 0), 3)
    for centre, radius, colour, mottling in discs:
        inside = cv2.circle(np.zeros(scene.shape[:2], np.uint8), centre, radius, 1, -1) > 0
        scene[inside] = (colour + mottling * mottle[inside, None] / mottle.std()).clip(0, 255)
    return (
        (cv2.GaussianBlur(scene, (0, 0), 0.8) + rng.normal(0, 2, scene.shape)).clip(0, 255).astype(np.uint8)
    )


def scale_of(scene, reference):
    found = find_reference(scene, parse_reference(reference))
    return None if isinstance(found, str) else pytest.approx(found.px_per_mm, rel=0.01)


@pytest.mark.parametrize(
    "others",
    [
        [((400, 300), 60, GREEN, 3)],
        [((400, 300), 150, GREEN, 3)],
        [((250, 300), 60, GREEN, 9), ((450, 300), 60, TAN, 9)],
        [((450, 300), 170, (190, 190, 190), 0), ((450, 300), 60, GREEN, 9)],
    ],
)
def test_leaf_discs_and_their_dish_are_not_the_reference(others):
    assert scale_of(laid_out(PAPER, discs=others, leaf=False), "disc:20") is None
    assert scale_of(laid_out(PAPER, discs=[*others, ((100, 100), 40, COPPER, 8)], leaf=False), "disc:20") == 4


def test_a_brown_leaf_disc_does_not_win_over_a_green_sticker():
    scene = laid_out(PAPER, discs=[((100, 100), 40, (40, 170, 80), 0), ((100, 400), 60, TAN, 10)])
    assert scale_of(scene, "disc:20") is None


def test_four_leaf_discs_are_not_the_dots():
    assert scale_of(laid_out(PAPER, discs=[(at, 40, GREEN, 3) for at in CORNERS]), "dots:100") is None


def test_a_coins_shadow_hardly_widens_it():
    scene = laid_out(PAPER, discs=[((107, 105), 40, (120, 120, 120), 0), ((100, 100), 40, COPPER, 6)])
    assert find_reference(scene, parse_reference("disc:20")).px_per_mm == pytest.approx(4, rel=0.02)


@pytest.mark.parametrize(
    ("backdrop", "width", "scale"), [(BLUE, 150, 4), (BLACK, 190, 4), (BLACK, 150, None)]
)
def test_a_card_is_not_the_square_printed_on_it(backdrop, width, scale):
    scene = laid_out(backdrop, cards=[(40, 40, width, 150, WHITE), (75, 75, 80, 80, BLACK)])
    assert scale_of(scene, "square:20") == scale


def test_black_dots_on_a_sheet_on_a_black_table():
    scene = laid_out(BLACK, cards=[(150, 60, 500, 480, WHITE)], discs=[(at, 8, BLACK, 0) for at in CORNERS])
    assert scale_of(scene, "dots:100") == 4


def test_a_coin_of_two_metals_is_measured_at_its_rim():
    scene = laid_out(BLUE, discs=[((100, 100), 40, (205, 205, 210), 6), ((100, 100), 28, (190, 160, 70), 6)])
    assert scale_of(scene, "disc:20") == 4
