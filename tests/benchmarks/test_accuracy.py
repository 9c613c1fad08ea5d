import importlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from painted import COLOURS, painted_leaf, read_rows, save_photo
from PIL import Image

import leafgauge
from leafgauge.core.prediction import Prediction


@pytest.fixture
def accuracy(monkeypatch):
    for folder in ("benchmarks", "recipes"):
        monkeypatch.syspath_prepend(Path(__file__).parents[2] / folder)
    return importlib.import_module("accuracy")


@pytest.fixture
def reader(accuracy, colour_model, tmp_path):
    return accuracy.Reader(tmp_path, leafgauge.load_model(colour_model), tmp_path / "overlays", workers=1)


def cells(table):
    header, _, *lines = (line[2:-2].split(" | ") for line in table.splitlines()[2:])
    return {line[0]: dict(zip(header, line, strict=True)) for line in lines}


def test_a_scan_without_a_leaf_counts_against_the_model(accuracy, reader, tmp_path):
    folder = tmp_path / "scans" / "soybean"
    for name, photo in zip("abc", (painted_leaf(), painted_leaf(80), painted_leaf() | 255), strict=True):
        save_photo(folder / "images" / f"{name}.png", photo)
    (folder / "reference.csv").write_text(
        "photo,leaves,leaf_px,severity_pct,pliman_pct\na.png,1,25600,0,0\nb.png,2,32000,25,25\nc.png,1,99,50,50"
    )
    table = cells(accuracy.section(reader, "scans", ["soybean"]))
    held_out, every = table["soybean, held out"], table["soybean, all"]
    assert (held_out["photos"], held_out["right count"]) == ("1", "0 of 1 (0 %)")
    assert float(held_out["mean area error, %"]) == pytest.approx(20, abs=0.5)
    assert (every["right count"], every["largest, %"], every["pliman's"]) == (
        "1 of 3 (33 %)",
        "100.0",
        "1.000",
    )
    assert float(every["severity error"]) == pytest.approx(50 / 3, abs=0.2)
    assert float(every["severity CCC"]) == pytest.approx(0, abs=0.01)
    assert [row["true_leaves"] for row in read_rows(tmp_path / "overlays/scans-soybean.csv")] == list("121")
    assert (tmp_path / "overlays/scans-soybean/b.jpg").exists()


def test_a_lesion_twice_its_mask_has_half_the_iou(accuracy, reader, tmp_path):
    folder = tmp_path / "scans" / "wheat"
    save_photo(folder / "images" / "a.png", painted_leaf(80))
    mask = np.uint8((painted_leaf() != COLOURS[0]).any(2))
    mask[64:104, 96:176] = 2
    (folder / "masks").mkdir()
    Image.fromarray(mask).save(folder / "masks" / "a.png")
    (folder / "classes.json").write_text(json.dumps({0: "background", 1: "leaf", 2: "rust"}))
    line = cells(accuracy.section(reader, "scans", ["wheat"]))["wheat"]
    figures = [float(line[name]) for name in ("leaf IoU", "lesion IoU", "severity error")]
    assert figures == pytest.approx([1, 0.5, 12.5], rel=0.02)


def test_touching_leaves_match_their_outlines_only_if_numbered(accuracy):
    outline_ious = importlib.import_module("accuracy_readings").outline_ious
    outlines = np.zeros((10, 10), np.uint16)
    outlines[:2], outlines[2:8], outlines[9, :5] = 1, 2, 3
    class_map = np.uint8(outlines > 0)
    assert outline_ious(outlines, Prediction(class_map)) == [0.25, 0.75]
    assert outline_ious(outlines, Prediction(class_map, leaf_map=outlines * 7)) == [1, 1]
    assert outline_ious(outlines, Prediction(class_map * 0)) == [0, 0]


def test_a_leaf_found_on_one_side_only_has_moved(accuracy):
    rows = pd.DataFrame(
        [("warm", 10, 18, 1, 1), ("cool", 10, 8, 1, 2), ("warm", None, 3, 0, 1), ("cool", None, None, 0, 0)],
        columns=["change", "true_severity_pct", "severity_pct", "true_leaves", "leaves"],
    )
    line = cells(accuracy.tables.steadiness({"tomato": rows}))["tomato"]
    assert list(line.values())[1:] == ["5.00", "2 of 4 (50 %)", "2 of 4 (50 %)", "10.00", "10.00"]


def test_flags_are_counted_on_single_leaves_by_their_error(accuracy):
    rows = pd.DataFrame(
        [(1, 20, 31, True), (1, 20, 5, False), (1, 20, 30, True), (1, 20, 23, False), (8, 20, 90, True)],
        columns=["true_leaves", "true_severity_pct", "severity_pct", "flagged"],
    )
    line = cells(accuracy.tables.flags({"rice": rows}))["rice"]
    assert list(line.values())[1:] == ["1 of 2 (50 %)", "0 of 1 (0 %)", "2 of 4 (50 %)"]


def test_only_picks_parts_and_sets(accuracy):
    scans = ["rice", "wheat"]
    assert accuracy.chosen_parts(["rice", "coffee"], scans) == {"scans": ["rice"], "labelled": ["coffee"]}
    assert accuracy.chosen_parts(["steadiness", "field"], scans) == {"steadiness": ["field"]}


def test_writing_again_replaces_only_the_tables(accuracy):
    page = accuracy.FIGURES.read_text("utf-8")
    written = accuracy.between_markers(accuracy.between_markers(page, "first"), "second")
    before, after = page.split(accuracy.START)[0], page.split(accuracy.END)[1]
    assert written == f"{before}{accuracy.START}\n\nsecond\n\n{accuracy.END}{after}"
