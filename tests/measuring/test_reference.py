"""The scale from a square, a disc or four dots."""

import csv
from pathlib import Path

import cv2
import numpy as np
import pytest

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.prediction import Prediction
from leafgauge.measuring.counted import counted
from leafgauge.measuring.options import MeasuringOptions
from leafgauge.measuring.photo import measure_photo
from leafgauge.measuring.reference import parse_reference
from leafgauge.photos.decode import Photo, open_photo

CLASSES = Classes(("background", "leaf", "rust"))
EATEN = Path(__file__).parents[3] / "shared/data/scans/eaten"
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
