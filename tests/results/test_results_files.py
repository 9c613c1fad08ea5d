import json
import re

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from leafgauge.core.classes import Classes
from leafgauge.core.spreadsheets import escape_cell, unescape_cell
from leafgauge.measuring.rows import PhotoRow
from leafgauge.results.colours import class_colours
from leafgauge.results.overlays import draw_overlay
from leafgauge.results.overview import Overview
from leafgauge.results.report import histogram, write_report
from leafgauge.results.tables import Table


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
    (tmp_path / "photos.csv").write_bytes((table.header() + table.lines([row])).encode())
    assert "flags,class_cover_pct,'=rust_pct," in table.header()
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
    assert json.loads(re.search(r'json">(.*?)</script>', page, re.S)[1])[0][:2] == [name, "error"]


def test_a_lesion_smaller_than_an_overlay_pixel_still_shows():
    classes = Classes(("background", "leaf", "rust"))
    class_map = np.ones((1000, 4000), np.uint8)
    class_map[501, 1001] = 2
    overlay = draw_overlay(np.zeros((1000, 4000, 3), np.uint8), class_map, classes)
    assert overlay.shape == (400, 1600, 3)
    assert np.allclose(overlay[200, 400], class_colours(classes)[2], atol=30)
    assert not overlay[100:190, 100:1500].any()
