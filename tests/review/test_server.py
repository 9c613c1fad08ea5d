import io
import json
import shutil
import socket
import threading
import zipfile
from contextlib import closing

import numpy as np
import pytest
from PIL import Image
from review_client import opened, reviews

import leafgauge
from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.dataset import read_dataset
from leafgauge.measuring.masks import Masks
from leafgauge.results.corrections import Corrections
from leafgauge.results.stored import StoredRun
from leafgauge.review.learning import improve
from leafgauge.review.project import table_updates
from leafgauge.review.routes import measuring
from leafgauge.review.serving.server import serve
from leafgauge.review.session import Session

LINE = {"tool": "brush", "class_id": 2, "points": [[0, 150], [255, 150]]}  # 160 px of the leaf: 0.8 %


@pytest.fixture
def page(out):
    with opened(out) as page:
        yield page


def test_a_stroke_reaches_the_tables_and_the_labelled_set_but_not_the_models_mask(page, out):
    assert page.change("edit", edit=LINE).json()["percent"] == pytest.approx(10.8)
    page.review("accept", "b.png")
    assert page.table() == [("10.800", "corrected"), ("2.000", "accepted")]
    assert np.count_nonzero(StoredRun(out).model_masks("a.png").class_map == 2) == 2000
    labelled = read_dataset(out / "corrections").train
    assert [np.count_nonzero(photo.class_map() == 2) for photo in labelled] == [2160, 400]
    assert not any(b"SECRET-DATUM" in path.read_bytes() for path in out.rglob("*") if path.is_file())
    archive = zipfile.ZipFile(io.BytesIO(page.get("/results/tables.zip").content))
    assert archive.read("leaves.csv") == (out / "leaves.csv").read_bytes()


def test_undo_and_redo_cover_whole_strokes_and_verdicts(page):
    page.change("edit", edit=LINE | {"points": [[0, 150], [255, 150], [255, 160], [0, 160]]})
    assert page.review("accept")["review"] == "corrected"
    page.review("exclude")
    assert "Include it first" in page.change("edit", edit=LINE).json()["message"]
    page.review("reset")
    steps = [page.review(action) for action in ["undo"] * 3 + ["redo"] * 2]
    assert [(round(step["percent"], 3), step["review"]) for step in steps] == [
        (11.6, "excluded"),
        (11.6, "corrected"),
        (10, ""),
        (11.6, "corrected"),
        (11.6, "excluded"),
    ]
    assert page.table() == [("11.600", "excluded"), ("2.000", "")]


def test_a_second_tab_overwrites_nothing_unseen(page):
    stale = page.photo()["version"]
    page.change("edit", edit=LINE)
    assert page.change("review", action="reset", version=stale).status_code == 409
    assert page.photo()["percent"] == pytest.approx(10.8)


def test_the_tables_follow_on_stopping_and_on_the_next_start(out):
    with opened(out) as page:
        page.change("edit", edit=LINE)
    assert reviews((out / "photos.csv").read_text())[0] == ("10.800", "corrected")
    Corrections(out).exclude("b.png")  # as a server leaves it that is killed
    with opened(out):
        pass
    assert reviews((out / "photos.csv").read_text())[1] == ("2.000", "excluded")


def test_the_tables_follow_unasked_soon_after_a_change(monkeypatch):
    monkeypatch.setattr(table_updates, "QUIET_S", 0)
    updated = threading.Event()
    with table_updates.TableUpdater(updated.set).changing():
        assert not updated.is_set()
    assert updated.wait(30)


def test_measuring_with_another_model_keeps_a_correction(page, out, photos):
    stale = page.change("edit", edit=LINE).json()["version"]
    page.table()
    leafgauge.measure(photos, "coffee", out=out, overwrite=True, workers=1)
    assert page.table()[0] == ("10.800", "corrected")
    assert page.photo()["disease"] == "symptom"
    assert page.change("edit", edit=LINE, version=stale).status_code == 409


def test_another_photo_of_the_same_name_does_not_inherit_a_correction(page, out, photos, colour_model):
    page.change("edit", edit=LINE)
    page.table()
    shutil.copy(photos / "b.png", photos / "a.png")
    leafgauge.measure(photos, colour_model, out=out, workers=1, prune=True)
    assert (page.photo()["percent"], page.photo()["review"]) == (2, "")
    assert "earlier photo of this name" in page.change("edit", edit=LINE).json()["message"]
    page.review("reset")
    assert page.change("edit", edit=LINE).json()["percent"] == pytest.approx(2.8)


def test_page_and_tables_agree_that_one_more_pustule_makes_another_photo(page, out, photos, colour_model):
    stale = page.photo("b.png")["version"]
    page.change("edit", edit=LINE)
    page.table()
    for name in ("a.png", "b.png"):
        pixels = np.array(Image.open(photos / name))
        pixels[160:164, 160:164] = pixels[90, 62]
        Image.fromarray(pixels).save(photos / name)
    leafgauge.measure(photos, colour_model, out=out, workers=1, prune=True)
    (percent, review), _ = page.table()
    assert (page.photo()["percent"], page.photo()["review"], review) == (
        pytest.approx(float(percent)),
        "",
        "",
    )
    listed = page.get("/api/photos").json()
    assert {row[listed["columns"].index("review")] for row in listed["rows"]} == {""}
    for action in ("accept", "exclude"):
        assert "earlier photo of this name" in page.review(action)["message"]
    assert page.change("edit", "b.png", edit=LINE, version=stale).status_code == 409


def test_painting_and_undo_change_only_their_own_pixels_class_under_another_model(out, photos, colour_model):
    run, rust = StoredRun(out), Classes(("background", "leaf", "rust"))
    model = shutil.copytree(colour_model, out.parent / "other")
    config = json.loads((model / "config.json").read_text())
    (model / "config.json").write_text(json.dumps(config | {"classes": rust.as_json() | {"3": "spot"}}))
    leafgauge.measure(photos, model, out=out, overwrite=True, workers=1)
    Corrections(out).save("a.png", run.masks("a.png").class_map, run.classes, run.source("a.png").read())

    def on_disk():
        return np.bincount(np.ravel(Image.open(io.BytesIO(Corrections(out).mask_files("a.png").mask))))[
            2:
        ].tolist()

    with opened(out) as page:
        page.change("edit", edit=LINE)
        assert on_disk() == [2000, 0, 160]
        page.change("edit", edit={"tool": "remove_lesion", "points": [[80, 100]]})
        page.review("reset")
        for _ in range(3):
            page.review("undo")
    assert on_disk() == [2000]


def test_a_lesion_of_an_unknown_class_can_be_given_any_disease(tmp_path):
    corrections, photo = Corrections(tmp_path), np.zeros((1, 2, 3), np.uint8)
    one, two = (Classes(("background", "leaf", *names)) for names in (["lesion"], ["rust", "spot"]))
    corrections.save("a.png", np.uint8([[2, 2]]), one, photo)
    predicted = np.uint8([[3, 3]])
    shown = corrections.masks("a.png", two, Masks(predicted)).class_map
    corrections.save("a.png", np.uint8([[2, 3]]), two, photo, shown=shown)
    assert corrections.masks("a.png", two, Masks(predicted)).class_map.tolist() == [[2, 3]]


def test_paint_on_transparent_pixels_counts_nowhere(tmp_path, photos, colour_model):
    pixels = np.array(Image.open(photos / "a.png").convert("RGBA"))
    pixels[:, 220:, 3] = 0
    Image.fromarray(pixels).save(photos / "a.png")
    leafgauge.measure(photos, colour_model, out=tmp_path / "out", workers=1)
    with opened(tmp_path / "out") as page:
        shown = page.change("edit", edit=LINE | {"inside_leaves": False}).json()["percent"]
        assert page.table()[0][0] == f"{shown:.3f}" == f"{100 * 2220 / 20060:.3f}"


def test_measuring_again_never_renames_moved_photos(out, photos, tmp_path):
    (tmp_path / "archive").mkdir()
    photos.rename(tmp_path / "archive" / "photos")
    with opened(out, photos=tmp_path / "archive") as page:
        page.change("edit", edit=LINE)
        assert "would not keep the name" in page.post("/api/measure", json={"model": "tomato"}).text
        assert page.table()[0] == ("10.800", "corrected")


def test_the_runs_own_model_is_found_and_once_moved_need_be_given_only_once(photos, colour_model, tmp_path):
    out, model = tmp_path / "results/out", shutil.copytree(colour_model, tmp_path / "first/colours")
    leafgauge.measure(photos, model, out=out, workers=1)
    with closing(Session(out)) as session:
        assert session.models.of_run(session.run().stored.record).samefile(model)
    colour_model = model.parent.rename(tmp_path / "second") / "colours"
    for given in (str(colour_model), None):
        with closing(Session(out, model=given)) as session:
            assert session.models.of_run(session.run().stored.record).samefile(colour_model)
            assert [model["name"] for model in session.models.described()].count("colours") == 1
    assert colour_model.parent.name not in (out / "run.json").read_text()


def test_moved_photos_are_explained_and_found_again(out, photos):
    moved = photos.rename(photos.with_name("moved"))
    with opened(out) as page:
        assert "on the Measure page" in page.get("/api/status").json()["problem"]
        assert "on the Measure page" in page.photo()["message"]
        assert Image.open(io.BytesIO(page.get("/api/thumbnail?name=a.png").content)).size == (512, 512)
    with opened(out, photos=moved) as page:
        page.change("edit", edit=LINE)
        assert page.table()[0] == ("10.800", "corrected")


def test_a_folder_that_does_not_know_its_photos_is_told_where_they_are(out, photos):
    (out / ".journal.sqlite").unlink()  # as in a copy without the hidden files
    with opened(out) as page:
        assert "on the Measure page" in page.photo()["message"]
    with opened(out, photos=photos) as page:
        page.change("edit", edit=LINE)
        assert page.table() == [("10.800", "corrected"), ("2.000", "")]


def test_a_canopy_models_lesions_are_corrected_as_a_share_of_the_plant(tmp_path, photos, colour_model):
    model, out = shutil.copytree(colour_model, tmp_path / "canopy"), tmp_path / "out"
    config = json.loads((model / "config.json").read_text())
    config |= {
        "kind": "canopy",
        "classes": {0: "unlabelled", 1: "rust", 2: "blight"},
        "scale": {"photo_px": 256**2},
    }
    (model / "config.json").write_text(json.dumps(config))
    leafgauge.measure(photos, model, out=out, workers=1)
    with opened(out) as page:
        assert page.photo()["percent"] == pytest.approx(10)
        on_plant = LINE | {"points": [[40, 150], [199, 150]]}
        assert page.change("edit", edit=on_plant).json()["percent"] == pytest.approx(10.8)
        page.table()
    assert StoredRun(out).photos()[0].plant_cover_pct == pytest.approx(10.8)


def test_only_the_runs_own_files_are_served(page, out, photos):
    (out / "notes.txt").write_text("private")
    shutil.copy(photos / "a.png", photos / "unmeasured.png")
    for address in (
        "/results/notes.txt",
        "/results/.journal.sqlite",
        "/results/masks/..%2F..%2Fphotos%2Fa.png",
        "/api/photo?name=unmeasured.png",
        "/api/tile/photo/0/0/0?name=../photos/a.png",
        "/docs",
    ):
        assert page.get(address).status_code == 404, address
    assert page.get("/results/photos.csv").content == (out / "photos.csv").read_bytes()


def test_an_upload_over_the_limit_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(measuring, "MAX_UPLOAD_MB", 1)
    with opened(tmp_path / "new") as page:
        for content in (bytes(10**6 + 1), iter([bytes(10**6), b"1"])):
            response = page.put("/api/upload?name=a.jpg", content=content)
            assert response.status_code == 413 and "1 MB" in response.json()["message"]
    assert not (tmp_path / "new" / "photos").exists()


def test_the_button_says_what_is_missing(page, monkeypatch):
    assert "5 to go" in page.get("/api/improve").json()["obstacle"]
    monkeypatch.setattr(improve, "find_spec", lambda name: None)
    assert (
        'pip install "leafgauge[train]"' in page.post("/api/improve", json={"minutes": 1}).json()["message"]
    )


def test_what_cannot_be_served_is_refused_clearly(page, out, photos, tmp_path):
    with pytest.raises(LeafgaugeError, match="already open"):
        Session(out)
    with pytest.raises(LeafgaugeError, match="holds other files"):
        Session(photos)
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(LeafgaugeError, match="already in use"),
    ):
        serve(tmp_path / "new", port=taken.getsockname()[1])
    assert not (tmp_path / "new").exists()
