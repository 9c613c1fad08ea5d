"""The Measure page's routes: its photos, its choices and its runs."""

import ast
import csv
import re
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from review_client import opened

import leafgauge
from leafgauge.core.errors import LeafgaugeError
from leafgauge.review.project.choices import Choices
from leafgauge.review.serving.page_words import in_page_words

LINE = {"tool": "brush", "class_id": 2, "points": [[0, 150], [255, 150]]}


def drop(page, path, name=None):
    return page.put("/api/upload", params={"name": name or path.name}, content=path.read_bytes())


def states(page):
    return {photo["name"]: photo["state"] for photo in page.get("/api/files").json()["photos"]}


def start(page, model="given", **choices):
    return page.post("/api/measure", json={"model": model, "choices": choices | {"one_core": True}})


def finished(page):
    while (job := page.get("/api/status").json()["job"])["state"] == "running":
        time.sleep(0.05)
    return job


def measure(page, **choices):
    assert start(page, **choices).status_code == 200
    assert finished(page)["message"] == "Done."


def column(out, name, table="photos"):
    with (out / f"{table}.csv").open(encoding="utf-8-sig") as file:
        return {row["photo"]: row[name] for row in csv.DictReader(file)}


def test_a_cleared_resolution_stays_cleared_and_a_new_scan_keeps_its_own(tmp_path, photos, colour_model):
    out, scan = tmp_path / "new", tmp_path / "scan.png"
    Image.open(photos / "b.png").save(scan, dpi=(600, 600))
    with opened(out, model=str(colour_model)) as page:
        drop(page, photos / "a.png")
        measure(page, size="dpi", dpi="300")
        drop(page, scan)
        measure(page, size="dpi", dpi="300")
        assert column(out, "scale_source") == {"a.png": "dpi", "scan.png": "scanner"}
        measure(page, size="stored", dpi="300")
        assert page.get("/api/run").json()["choices"] == Choices().model_dump()
    areas = column(out, "leaf_mm2")
    assert areas["a.png"] == ""
    assert float(areas["scan.png"]) == pytest.approx(20_000 * (25.4 / 600) ** 2, rel=1e-3)


@pytest.mark.parametrize(
    ("typed", "options"),
    [
        ({"size": "dpi", "dpi": "600 dpi", "px_per_mm": "3"}, {"dpi": 600, "px_per_mm": False}),
        ({"size": "px_per_mm", "px_per_mm": "11,8"}, {"px_per_mm": 11.8}),
        ({"size": "px_per_mm", "px_per_mm": "11.811"}, {"px_per_mm": 11.811}),
        ({"size": "marker", "codes": True}, {"marker": True, "codes": True}),
        ({"size": "reference", "shape": "disc", "shape_mm": "24,26"}, {"reference": "disc:24.26"}),
        ({"size": "reference", "shape": "dots", "shape_mm": "170 x 240"}, {"reference": "dots:240x170"}),
        ({"scale": "own", "bounds": "0.5, 5, 25"}, {"scale": "0.5,5,25"}),
        ({"scale": "cobb", "bounds": "1,2", "severe_at": "25 %"}, {"scale": "cobb", "severe_at": 25}),
        ({"zoom": "0,5", "max_megapixels": "600", "overlays": False}, {"zoom": 0.5, "overlays": False}),
    ],
)
def test_the_form_stands_for_measures_options_and_is_filled_again_from_them(typed, options):
    chosen = Choices(**typed).options({})
    assert options.items() <= chosen.items()
    assert Choices.of(chosen).options({}) == chosen


@pytest.mark.parametrize(
    "typed",
    [
        *({"size": "dpi", "dpi": text} for text in ("300-", "", "3OO", "1,200", "1.200", "0", "nan", "-300")),
        {"size": "px_per_mm", "px_per_mm": "0"},
        {"size": "reference", "shape_mm": "twenty"},
        {"scale": "own", "bounds": "5, 1"},
        {"scale": "own"},
        {"severe_at": "101"},
    ],
)
def test_a_slip_in_the_form_is_refused_in_its_own_words(typed):
    with pytest.raises(LeafgaugeError) as refusal:
        Choices(**typed).options({})
    assert re.match("(The|Type) .*(such as|percentage)", in_page_words(str(refusal.value)))


def test_no_message_of_the_library_names_an_option_on_the_page():
    texts = [
        node.value
        for package in ("photos", "measuring", "inference", "results", "batch")
        for path in (Path(leafgauge.__file__).parent / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and re.search(r" --[a-z]", str(node.value))
    ]
    assert len(texts) > 10
    assert [text for text in map(in_page_words, texts) if re.search(r"--[a-z]", text)] == []
    for name in ("plot --dpi.jpg", "a--b", "x/--photos/a.png"):
        assert in_page_words(f"Can't read {name}. Rename {name} now.").count(name) == 2


def test_a_cancelled_run_leaves_the_earlier_results_and_takes_no_photos_meanwhile(
    tmp_path, photos, colour_model
):
    out = tmp_path / "new"
    with opened(out, model=str(colour_model)) as page:
        drop(page, photos / "a.png")
        measure(page)
        before = {
            name: (out / name).read_bytes() for name in ("photos.csv", "report.html", "masks/a.png.png")
        }
        for angle in range(100):  # more than can be measured before the cancelling arrives
            Image.open(photos / "b.png").rotate(angle).save(out / f"photos/{angle}.jpg")
        start(page, "tomato")
        assert drop(page, photos / "b.png").status_code == 409
        assert page.post("/api/remove", json={"names": ["a.png"]}).status_code == 409
        while (job := page.get("/api/status").json()["job"])["state"] == "running" and not job["share"]:
            time.sleep(0.02)
        assert states(page)["a.png"] == "measured"
        page.post("/api/cancel")
        assert finished(page)["state"] == "cancelled"
        assert before == {name: (out / name).read_bytes() for name in before}
        assert (page.photo()["percent"], states(page)["0.jpg"]) == (10, "new")


def test_a_photo_is_kept_once_however_it_is_dropped(tmp_path, photos):
    with opened(tmp_path / "new") as page:
        assert drop(page, photos / "a.png").json() == {"name": "a.png", "is_new": True}
    with opened(tmp_path / "new") as page:
        assert drop(page, photos / "a.png", "may/a.png").json() == {"name": "a.png", "is_new": False}
        page.post("/api/remove", json={"names": ["a.png"]})
        assert states(page) == {}
        assert "Add some photos" in start(page, "general").json()["message"]
        assert drop(page, photos / "a.png", "may/a.png").json() == {"name": "may/a.png", "is_new": True}


def test_a_refused_upload_is_named_with_a_way_on_and_no_decoders_text(tmp_path, photos):
    cut = (photos / "a.png").read_bytes()[:40]
    with opened(tmp_path / "new") as page:
        for name, way_on in [
            ("a.png", "Copy it again"),
            ("a.pdf", "Measure a folder"),
            ("a.cr2", "Export it"),
        ]:
            message = page.put("/api/upload", params={"name": name}, content=cut).json()["message"]
            assert name in message and way_on in message and "(" not in message


def test_removing_a_dropped_photo_takes_its_results_and_no_others(tmp_path, photos, colour_model):
    out = tmp_path / "new"
    shutil.copytree(photos, out / "photos")
    Image.open(photos / "b.png").rotate(90).save(out / "photos/gone.png")
    leafgauge.measure(out / "photos", colour_model, out=out, workers=1)
    (out / "photos/gone.png").unlink()
    with opened(out) as page:
        percent = page.change("edit", edit=LINE).json()["percent"]
        assert page.post("/api/remove", json={"names": ["b.png", "../run.json"]}).status_code == 400
        page.post("/api/remove", json={"names": ["b.png"]})
        assert states(page) == {"a.png": "measured", "gone.png": "missing"}
        assert list(column(out, "leaf", "leaves")) == ["a.png", "gone.png"]
        assert float(column(out, "severity_pct")["a.png"]) == pytest.approx(percent)
        assert page.post("/api/remove", json={"names": ["a.png", "gone.png"]}).status_code == 200
        assert page.table() == [] and page.get("/api/status").json()["problem"] is None
    assert next(out.glob("photos/.removed/*/b.png")).read_bytes() == (photos / "b.png").read_bytes()
    assert len(list(out.glob("corrections/masks/a*"))) == 1


def test_removing_a_photo_that_lies_elsewhere_only_excludes_it(out, photos, colour_model):
    Image.open(photos / "b.png").rotate(90).save(photos / "c.png")
    with opened(out, model=str(colour_model)) as page:
        page.post("/api/remove", json={"names": ["b.png", "c.png"]})
        measure(page)
        assert column(out, "review") == {"a.png": "", "b.png": "excluded", "c.png": "excluded"}
        page.post("/api/put-back", json={"names": ["c.png"]})
        assert states(page) == {"a.png": "measured", "b.png": "excluded", "c.png": "measured"}
        assert "their own folder" in drop(page, photos / "a.png").json()["message"]
    assert sorted(path.name for path in photos.iterdir()) == ["a.png", "b.png", "c.png"]


def test_a_moved_subfolder_keeps_its_rows_and_a_changed_photo_has_a_way_on(tmp_path, photos, colour_model):
    out = tmp_path / "out"
    (photos / "may").mkdir()
    (photos / "b.png").rename(photos / "may/b.png")
    leafgauge.measure(photos, colour_model, out=out, workers=1)
    (photos / "may").rename(tmp_path / "archive")
    Image.fromarray(np.array(Image.open(photos / "a.png"))[:, :120]).save(photos / "a.png")
    with opened(out, model=str(colour_model)) as page:
        assert states(page) == {"a.png": "changed", "may/b.png": "missing"}
        start(page)
        assert finished(page)["message"].endswith("remove those photos from the list on the Measure page.")
        page.post("/api/remove", json={"names": ["a.png"]})
        measure(page)
    assert column(out, "severity_pct") == {"a.png": "20.000", "may/b.png": "2.000"}


def test_the_marker_sheet_is_a_pdf(tmp_path):
    with opened(tmp_path / "new") as page:
        assert page.get("/api/marker-sheet-letter.pdf").content.startswith(b"%PDF")
