import csv
import io
import json
import shutil
import socket
import threading
import zipfile
from contextlib import closing, contextmanager

import numpy as np
import pytest
from fastapi.testclient import TestClient
from PIL import Image

import leafgauge
from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.dataset import read_dataset
from leafgauge.results.corrections import Corrections
from leafgauge.results.stored import StoredRun
from leafgauge.review import improve, table_keeper
from leafgauge.review.app import create_app
from leafgauge.review.routes import work
from leafgauge.review.server import serve
from leafgauge.review.session import Session

LINE = {"tool": "brush", "class_id": 2, "points": [[0, 150], [255, 150]]}  # 160 px of the leaf: 0.8 %


class Page(TestClient):
    def photo(self, name="a.png"):
        return self.get("/api/photo", params={"name": name}).json()

    def change(self, path, name="a.png", **change):
        return self.post(f"/api/{path}", json={"name": name, "version": self.photo(name)["version"]} | change)

    def review(self, action, name="a.png"):
        return self.change("review", name, action=action).json()

    def table(self):
        return reviews(self.get("/results/photos.csv").text)


def reviews(table):
    return [(row["severity_pct"], row["review"]) for row in csv.DictReader(io.StringIO(table))]


@contextmanager
def opened(out, **options):
    with closing(Session(out, **options)) as session:
        yield Page(create_app(session), base_url="http://127.0.0.1:8765")


@pytest.fixture
def page(out):
    with opened(out) as page:
        yield page


def test_a_stroke_reaches_the_tables_and_the_labelled_set_but_not_the_models_mask(page, out):
    assert page.change("edit", edit=LINE).json()["percent"] == pytest.approx(10.8)
    page.review("accept", "b.png")
    assert page.table() == [("10.800", "corrected"), ("2.000", "accepted")]
    assert np.count_nonzero(StoredRun(out).model_class_map("a.png") == 2) == 2000
    labelled = read_dataset(out / "corrections").train
    assert [np.count_nonzero(photo.class_map() == 2) for photo in labelled] == [2160, 400]
    assert not any(b"SECRET-DATUM" in path.read_bytes() for path in out.rglob("*") if path.is_file())
    archive = zipfile.ZipFile(io.BytesIO(page.get("/results/tables.zip").content))
    assert archive.read("leaves.csv") == (out / "leaves.csv").read_bytes()


def test_undo_and_redo_cover_whole_strokes_and_verdicts(page):
    page.change("edit", stroke="1", edit=LINE)
    page.change("edit", stroke="1", edit=LINE | {"points": [[0, 160], [255, 160]]})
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
    monkeypatch.setattr(table_keeper, "QUIET_S", 0)
    updated = threading.Event()
    with table_keeper.TableKeeper(updated.set).changing():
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
    leafgauge.measure(photos, colour_model, out=out, workers=1)
    assert (page.photo()["percent"], page.photo()["review"]) == (2, "")
    assert "earlier photo of this name" in page.change("edit", edit=LINE).json()["message"]
    page.review("reset")
    assert page.change("edit", edit=LINE).json()["percent"] == pytest.approx(2.8)


def test_moved_photos_are_explained_and_found_again(out, photos):
    moved = photos.rename(photos.with_name("moved"))
    with opened(out) as page:
        assert "--photos" in page.get("/api/status").json()["problem"]
        assert "--photos" in page.photo()["message"]
        assert Image.open(io.BytesIO(page.get("/api/thumbnail?name=a.png").content)).size == (512, 512)
    with opened(out, photos=moved) as page:
        page.change("edit", edit=LINE)
        assert page.table()[0] == ("10.800", "corrected")


def test_a_folder_that_does_not_know_its_photos_is_told_where_they_are(out, photos):
    (out / ".journal.sqlite").unlink()  # as version 0.1.0 left it
    with opened(out) as page:
        assert "--photos" in page.photo()["message"]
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


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "leafgauge.test"}, 403),
        ({"Host": "localhost.leafgauge.test:8765"}, 403),
        ({"Origin": "http://leafgauge.test"}, 403),
        ({"Origin": "http://127.0.0.1:9000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_only_its_own_page_is_answered(tmp_path, headers, status):
    with opened(tmp_path / "new") as page:
        assert page.get("/api/run", headers=headers).status_code == status
        assert page.post("/api/cancel", headers=headers).status_code == status


def test_only_the_runs_own_files_are_served(page, out, photos):
    (out / "notes.txt").write_text("private")
    shutil.copy(photos / "a.png", photos / "unmeasured.png")
    for address in (
        "/results/notes.txt",
        "/results/.journal.sqlite",
        "/results/masks/..%2F..%2Fphotos%2Fa.png",
        "/static/..%2Fapp.py",
        "/api/photo?name=unmeasured.png",
        "/api/tile/photo/0/0/0?name=../photos/a.png",
        "/docs",
    ):
        assert page.get(address).status_code == 404, address
    assert page.get("/results/overlays/a.png.jpg").content == (out / "overlays/a.png.jpg").read_bytes()


def test_an_upload_over_the_limit_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(work, "MAX_UPLOAD_MB", 1)
    with opened(tmp_path / "new") as page:
        for content in (bytes(10**6 + 1), iter([bytes(10**6), b"1"])):
            response = page.put("/api/upload?name=a.jpg", content=content)
            assert response.status_code == 413 and "1 MB" in response.json()["message"]
    assert not (tmp_path / "new" / "photos").exists()


def test_the_button_says_what_is_missing(page, monkeypatch):
    assert "5 to go" in page.get("/api/improve").json()["obstacle"]
    monkeypatch.setattr(improve, "find_spec", lambda name: None)
    assert 'pip install ".[train]"' in page.post("/api/improve", json={"minutes": 1}).json()["message"]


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
