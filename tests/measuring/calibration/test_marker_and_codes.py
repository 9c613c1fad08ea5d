import re
from functools import cache

import cv2
import numpy as np
import pytest
import zxingcpp
from matplotlib.backends.backend_agg import FigureCanvasAgg
from painted import COLOURS
from typer.testing import CliRunner

from leafgauge import LeafgaugeError, write_marker_sheet
from leafgauge.cli.app import app
from leafgauge.core.classes import Classes
from leafgauge.core.prediction import Prediction
from leafgauge.measuring.calibration.sheet_pdf import draw_marker_sheet
from leafgauge.measuring.counted import counted
from leafgauge.measuring.options import MeasuringOptions
from leafgauge.measuring.photo import measure_photo
from leafgauge.photos.decode import Photo

CLASSES = Classes(("background", "leaf", "rust"))
# Where the page's corners land in a photo of 2400 x 2400.
VIEWS = {
    "from above": [(400, 100), (1912, 100), (1912, 2238), (400, 2238)],
    "tilted": [(700, 400), (1750, 450), (2300, 2250), (100, 2100)],
    "on its side": [(2200, 500), (2300, 2100), (200, 1800), (300, 700)],
}


@cache
def printed(paper):
    """At 10 px a millimetre."""
    figure = draw_marker_sheet(paper)
    figure.set_dpi(254)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]


def sheet_with_leaves(paper="a4"):
    """Two leaves of 100 x 60 mm, each with a lesion of 20 x 10 mm."""
    page = printed(paper).copy()
    class_map = np.zeros(page.shape[:2], np.uint8)
    for top in (500, 1800):
        class_map[top : top + 600, 500:1500] = 1
        class_map[top + 100 : top + 200, 600:800] = 2
    page[class_map > 0] = COLOURS[class_map[class_map > 0]]
    return page, class_map


def photographed(page, class_map, view):
    height, width = class_map.shape
    corners = np.float32([(0, 0), (width, 0), (width, height), (0, height)])
    warp = cv2.getPerspectiveTransform(corners, np.float32(VIEWS[view]))
    photo = cv2.GaussianBlur(
        cv2.warpPerspective(page, warp, (2400, 2400), borderValue=(90, 80, 70)), (0, 0), 1
    )
    return photo, cv2.warpPerspective(class_map, warp, (2400, 2400), flags=cv2.INTER_NEAREST)


def measured(pixels, class_map, **options):
    photo, options = Photo(pixels, stored_dpi=600), MeasuringOptions(**options)
    return measure_photo("a", photo, counted(photo, Prediction(class_map), options), CLASSES, options)


@pytest.mark.parametrize(("paper", "view"), [*(("a4", view) for view in VIEWS), ("letter", "tilted")])
def test_sizes_on_the_sheet_are_true_from_any_angle(paper, view):
    result = measured(*photographed(*sheet_with_leaves(paper), view), marker=True)
    assert (result.photo.scale_source, result.photo.message, result.photo.flags) == ("marker", None, ())
    assert [leaf.leaf_mm2 for leaf in result.leaves] == pytest.approx([6000, 6000], rel=0.005)
    for lesion in result.lesions:
        sizes = lesion.area_mm2, lesion.diameter_mm, lesion.major_axis_mm, lesion.minor_axis_mm
        assert sizes == pytest.approx((200, 15.958, 23.094, 11.547), rel=0.015)
        assert lesion.perimeter_mm == pytest.approx(60, rel=0.08)  # slanted edges are staircases
    if view == "from above":
        assert result.photo.px_per_mm == pytest.approx(7.2, rel=0.002)


def test_print_taken_for_leaf_is_cleared_and_a_leaf_over_a_marker_is_kept():
    page, class_map = sheet_with_leaves()
    class_map[(cv2.erode(printed("a4")[..., 0], np.ones((15, 15))) < 128)] = 2
    class_map[1300:1700, 60:460], page[1300:1700, 60:460] = 1, COLOURS[1]
    result = measured(*photographed(page, class_map, "tilted"), marker=True)
    assert [leaf.leaf_mm2 for leaf in result.leaves] == pytest.approx([6000, 1600, 6000], rel=0.01)


@pytest.mark.parametrize("why", ["No marker sheet", "Too little", "several", "not flat"])
def test_a_sheet_that_cannot_be_trusted_gives_no_millimetres_and_says_why(why):
    page, class_map = sheet_with_leaves()
    if why == "No marker sheet":
        page = COLOURS[class_map]
    elif why == "Too little":
        page[:, 1600:] = 255
    elif why == "several":
        page, class_map = np.hstack([page, page]), np.hstack([class_map, class_map])
    else:
        page[1100:1750] = np.roll(page[1100:1750], 60, axis=1)
    result = measured(page, class_map, marker=True)
    assert (result.photo.status, result.photo.flags, result.photo.px_per_mm) == ("ok", ("no_marker",), None)
    assert why in result.photo.message
    assert (
        {leaf.leaf_mm2 for leaf in result.leaves} == {lesion.area_mm2 for lesion in result.lesions} == {None}
    )


def test_one_marker_out_of_place_is_left_out():
    page, class_map = sheet_with_leaves()
    page[1300:1700, :450] = np.roll(page[1300:1700, :450], 40, axis=1)
    assert measured(page, class_map, marker=True).photo.leaf_mm2 == pytest.approx(12000, rel=0.003)


@pytest.mark.parametrize(("paper", "points"), [("a4", (595.28, 841.89)), ("Letter", (612, 792))])
def test_the_pdf_has_the_papers_size_and_replaces_nothing_unasked(tmp_path, paper, points):
    assert CliRunner().invoke(app, ["marker", "-o", str(tmp_path / "a.pdf"), "--paper", paper]).exit_code == 0
    box = re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+) \]", (tmp_path / "a.pdf").read_bytes())
    assert tuple(map(float, box.groups())) == pytest.approx(points, abs=0.01)
    with pytest.raises(LeafgaugeError, match="--overwrite"):
        write_marker_sheet(tmp_path / "a.pdf")


def labelled(codes):
    class_map = np.zeros((500, 1400), np.uint8)
    class_map[20:220, 100:300], class_map[20:220, 1100:1300] = 1, 1
    pixels = COLOURS[class_map]
    for text, kind, x in codes:
        label = np.array(
            zxingcpp.create_barcode(text, getattr(zxingcpp.BarcodeFormat, kind)).to_image(scale=3)
        )
        left = x - label.shape[1] // 2
        pixels[260 : 260 + label.shape[0], left : left + label.shape[1]] = label[..., None]
    return measured(pixels, class_map, codes=True)


@pytest.mark.parametrize(
    ("codes", "of_photo", "of_leaves"),
    [
        ([], None, [None, None]),
        ([("Blé 007", "QRCode", 700)], "Blé 007", ["Blé 007", "Blé 007"]),
        ([("007", "Code128", 200), ("007", "DataMatrix", 700)], "007", ["007", "007"]),
        ([("B2", "QRCode", 200), ("A1", "Code128", 1200)], "A1;B2", ["B2", "A1"]),
        ([("B2", "QRCode", 600), ("A1", "QRCode", 800)], "A1;B2", [None, None]),
    ],
)
def test_a_leaf_gets_the_only_code_or_the_clearly_nearest(codes, of_photo, of_leaves):
    result = labelled(codes)
    assert (result.photo.code, [leaf.code for leaf in result.leaves]) == (of_photo, of_leaves)
    assert result.photo.flags == (("no_code",) if None in of_leaves else ())
