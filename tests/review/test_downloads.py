import io
import json
import re
import shutil

import openpyxl
import pytest
from painted import painted_leaf, save_photo
from review_client import opened

import leafgauge
from leafgauge.reports import workbook
from leafgauge.review.downloads import one_file, results_workbook


@pytest.fixture
def out(tmp_path, colour_model):
    for name, side in (("Müller.png", 80), ("=1+1.png", 16), ("007.png", 32)):
        save_photo(tmp_path / "photos" / name, painted_leaf(side))
    (tmp_path / "photos/broken.png").write_text("no photo")
    leafgauge.measure(tmp_path / "photos", colour_model, out=tmp_path / "out", workers=1, dpi=254)
    return tmp_path / "out"


def sheets(page):
    return openpyxl.load_workbook(io.BytesIO(page.get("/results/results.xlsx").content))


def pictures(page):
    report = page.get("/results/report.html").text
    return json.loads(re.search(r'class="linked" type="application/json">(.*?)</script>', report)[1])[
        "pictures"
    ]


def test_the_workbook_has_names_numbers_and_meanings(out):
    lines = (out / "photos.csv").read_text("utf-8").splitlines()
    (out / "photos.csv").write_text(
        "\n".join([f"{lines[0]},tray", *(f"{line},007" for line in lines[1:])]), "utf-8"
    )
    with opened(out) as page:
        page.review("exclude", "007.png")
        book = sheets(page)
    assert book.sheetnames == ["Photos", "Leaves", "Lesions", "Columns", "Flags", "Methods"]
    header, *rows = book["Photos"].values
    photos = {row[0]: dict(zip(header, row, strict=True)) for row in rows}
    assert set(photos) == {"Müller.png", "=1+1.png", "007.png", "broken.png"}
    assert [photos["Müller.png"][name] for name in ("Severity (%)", "Leaf area (mm²)", "tray")] == [
        25,
        256,
        "007",
    ]
    assert [photos["broken.png"][name] for name in ("Status", "Severity (%)")] == [
        "could not be measured",
        None,
    ]
    assert photos["007.png"]["Review"] == "excluded"
    assert "f" not in {cell.data_type for sheet in book for row in sheet for cell in row}
    explained = {(sheet, name) for sheet, _, name, meaning in book["Columns"].values if meaning}
    headers = {(sheet, cell.value) for sheet in book.sheetnames[:3] for cell in book[sheet][1]}
    assert headers - explained == {("Photos", "tray")}


def test_no_sheet_passes_excels_row_limit(out, monkeypatch):
    for module in (workbook, results_workbook):
        monkeypatch.setattr(module, "SHEET_ROWS", 2)
    with opened(out) as page:
        book = sheets(page)
    assert [book[name].max_row - 1 for name in ("Photos", "Photos 2", "Leaves", "Leaves 2")] == [2, 2, 2, 1]
    assert "Lesions" not in book and "only in lesions.csv" in book["Methods"]["A3"].value


def test_a_report_holds_the_worst_photos_that_fit(out, monkeypatch):
    with opened(out) as page:
        whole = pictures(page)
        assert set(whole) == {"Müller.png", "=1+1.png", "007.png"}
        monkeypatch.setattr(one_file, "MAX_PICTURE_BYTES", sum(map(len, whole.values())) - 1)
        assert set(pictures(page)) == {"Müller.png", "007.png"}


def test_a_run_without_overlays_has_its_pictures_drawn(out):
    shutil.rmtree(out / "overlays")
    with opened(out) as page:
        assert len(pictures(page)) == 3
