import io
import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.spreadsheets import escape_cell, unescape_cell
from leafgauge.measuring.rows import PhotoRow
from leafgauge.reports.colours import class_colours, heat_legend
from leafgauge.reports.methods import measuring_paragraph
from leafgauge.reports.overview import Overview
from leafgauge.reports.run_report import histogram, write_report
from leafgauge.results.heat_map import cover_grid, heat_map_png
from leafgauge.results.overlays import draw_overlay
from leafgauge.results.pictures import mask_png, read_mask
from leafgauge.results.tables import Table, header_of


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("'=+-@\t a", max_size=5))
def test_no_cell_starts_a_formula_and_each_reads_back(text):
    assert not escape_cell(text).startswith(("=", "+", "-", "@", "\t"))
    assert unescape_cell(escape_cell(text)) == text


def test_awkward_text_survives_a_table(tmp_path):
    table = Table("photos", Classes(("background", "leaf", "cover", "=rust")))
    row = PhotoRow(
        '=1+1,"é"\n.jpg', "ok", cover_pct=1.5, flags=("a", "b"), class_pct={"cover": 2.0, "=rust": 0.0}
    )
    (tmp_path / "photos.csv").write_bytes((header_of(table.columns) + table.lines([row])).encode())
    assert "flags,class_cover_pct,'=rust_pct," in header_of(table.columns)
    assert table.lines([row]).startswith("\"'=1+1")
    assert list(table.parse(table.lines([row]), table.columns)) == [row]
    assert list(table.read(tmp_path / "photos.csv")) == [row]


def test_the_histogram_fits_its_range_to_the_values():
    mild, full = histogram(np.array([0, 0.4, 0.5, 9.9])), histogram(np.array([0, 100]))
    assert (mild.bin_pct, mild.counts) == (0.5, [2, 1, *[0] * 17, 1])
    assert (full.bin_pct, full.counts) == (5, [1, *[0] * 18, 1])


def test_names_stay_text_in_the_report(tmp_path):
    name = "</script><img src=x>.jpg"
    classes = Classes(("background", "leaf", "<img src=y>"))
    row, overview = PhotoRow(name, "error", "cut short"), Overview(classes)
    overview.add(row)
    run = {
        "version": "1",
        "model": {"name": "<img src=z>", "method": "m", "hash": "0", "caveat": "<img src=c>"},
        "options": {"severe_at": 10, "overlays": True},
        "classes": classes.as_json(),
    }
    write_report(tmp_path / "report.html", run, classes, [row], overview)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<img" not in page
    assert "http" not in page
    assert json.loads(re.search(r'"photos" type="application/json">(.*?)</script>', page, re.S)[1])[0][
        :2
    ] == [name, "error"]


def test_a_lesion_smaller_than_an_overlay_pixel_still_shows():
    classes = Classes(("background", "leaf", "rust"))
    class_map = np.ones((1000, 4000), np.uint8)
    class_map[501, 1001] = 2
    overlay = draw_overlay(np.zeros((1000, 4000, 3), np.uint8), class_map, classes)
    assert overlay.shape == (400, 1600, 3)
    assert np.allclose(overlay[201, 400], class_colours(classes)[2], atol=30)
    assert not overlay[100:190, 100:1500].any()


def test_outlines_hide_no_pustule_and_show_on_green_and_on_white():
    classes, class_map = Classes(("background", "leaf", "rust")), np.zeros((400, 4000), np.uint8)
    class_map[100:300] = 1
    class_map[195:205, 1000:1010] = 2
    photo = np.uint8([(255, 255, 255), (60, 200, 110), (200, 100, 0)])[class_map]
    overlay = draw_overlay(photo, class_map, classes, numbered=False).astype(int)
    assert np.allclose(overlay[78:82, 400:404], (200, 100, 0), atol=45)
    assert np.allclose(overlay[82, 401], class_colours(classes)[2], atol=60)
    across_the_margin = overlay[36:44, 800].mean(axis=1)
    assert across_the_margin[:4].min() < 160 and across_the_margin[3:].max() > 200


def test_a_long_outline_is_drawn_where_it_lies():
    classes = Classes(("background", "leaf"))
    from_centre = np.hypot(*np.indices((512, 512)) - 256)
    disc = (from_centre <= 200).astype(np.uint8)
    drawn = draw_overlay(np.zeros((512, 512, 3), np.uint8), disc, classes, numbered=False)[..., 1] > 110
    assert drawn[abs(from_centre - 199.5) < 0.3].all()
    assert not drawn[abs(from_centre - 199.5) > 3].any()


@pytest.mark.parametrize("count", [2, 3, 4, 5, 16, 17, 256])
def test_a_mask_keeps_each_of_any_number_of_classes(count):
    class_map = np.arange(count, dtype=np.uint8)[None]
    png = mask_png(class_map, Classes(("background", *map(str, range(1, count)))))
    assert np.array_equal(read_mask(io.BytesIO(png)), class_map)


def test_the_heat_map_shows_where_the_cover_lies_down_to_one_pixel():
    class_map = np.zeros((1200, 2400), np.uint8)
    class_map[:100, :50], class_map[1199, 2399] = 2, 1
    grid = cover_grid(class_map)
    assert (grid.shape, grid[0, 0], grid[11, 23], np.count_nonzero(grid)) == ((12, 24), 50, 0.01, 2)
    steps = read_mask(io.BytesIO(heat_map_png(class_map)))
    assert [heat_legend()[step][0] for step in steps[[0, 100, -1], [0, 100, -1]]] == [
        "25 to 50 %",
        "none",
        "0 to 1 %",
    ]


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(st.integers(1, 90), st.integers(1, 90))
def test_every_cell_of_a_heat_map_has_pixels(height, width):
    assert (cover_grid(np.ones((height, width), np.uint8)) == 100).all()


def test_the_methods_paragraph():
    record = {
        "version": "1.2",
        "model": {"name": "hf:a/b", "method": "swift", "hash": "0123456789abcdef", "revision": "f00"},
        "options": {"severe_at": 12.5, "scale": "cobb", "marker": True},
        "classes": {"0": "background", "1": "leaf", "2": "rust"},
        "photos": {"ok": 1200, "no_leaf": 1, "error": 2},
        "review": {"accepted": 4, "corrected": 1, "excluded": 3},
        "counted": {"photos": 1197, "leaves": 2400, "flagged_photos": 7, "scale_sources": {"marker": 1190}},
    }
    assert measuring_paragraph(record) == (
        "Leaves and lesions (rust) were outlined in each photo with the software leafgauge 1.2 and the model "
        "'hf:a/b' (SHA-256 checksum 0123456789ab, revision f00), a convolutional neural network. Severity is "
        "the "
        "percentage of a leaf's area that is lesion; a diseased leaf was graded severe from 12.5 %, and "
        "mild below that. These percentages were also put into the classes of the modified Cobb scale. In "
        "1,190 photos, a printed marker sheet gave the scale and corrected perspective. Results are from "
        "1,197 of 1,203 photos (2,400 leaves). Left out: 1 photo in which no leaf was found; 2 photos that "
        "could not be measured; 3 photos excluded on review. The results include 7 photos that automatic "
        "quality checks had flagged. On review, outlines were corrected by hand in 1 photo and accepted as "
        "marked in 4 photos."
    )


@pytest.mark.parametrize(("old", "new"), [("leaf_px", "Leaf px"), (",", ";"), ("1.500", "1,5")])
def test_a_table_that_was_edited_is_refused(tmp_path, old, new):
    table = Table("photos", Classes(("background", "leaf", "rust")))
    text = header_of(table.columns) + table.lines([PhotoRow("a.jpg", "ok", cover_pct=1.5)])
    (tmp_path / "photos.csv").write_text(text.replace(old, new))
    with pytest.raises(LeafgaugeError, match="not as leafgauge wrote it"):
        list(table.read(tmp_path / "photos.csv"))
