import html
import json
import shutil

import numpy as np
import pytest
from painted import painted_leaf, read_rows, save_photo, snapshot
from PIL import Image
from runs import published

import leafgauge
from leafgauge import LeafgaugeError
from leafgauge.measuring.flags import FLAGS


def test_the_results_folder(photos, out, colour_model):
    save_photo(photos / "table.png", np.full((256, 256, 3), 255, np.uint8))
    (photos / "z.jpg").write_bytes((photos / "a.png").read_bytes()[:200])
    leafgauge.measure(photos, model=colour_model, out=out, dpi=254)

    a, b, table, cut = rows = read_rows(out / "photos.csv")
    assert ",".join(a).startswith(
        "photo,status,message,width,height,leaves,leaf_px,lesion_px,severity_pct,cover_pct,"
        "disease,grade,flags,early_blight_pct,late_blight_pct"
    )
    assert [(row["photo"], row["status"], row["disease"], row["grade"]) for row in rows] == [
        ("a.png", "ok", "early_blight", "severe"),
        ("plot/b.png", "ok", "late_blight", "mild"),
        ("table.png", "no_leaf", "", ""),
        ("z.jpg", "error", "", ""),
    ]
    assert "cut short" in cut["message"]
    assert table["severity_pct"] == cut["severity_pct"] == table["early_blight_pct"] == ""
    for row, leaf, severity in zip((a, b), read_rows(out / "leaves.csv"), (25, 4), strict=True):
        mask = Image.open(out / "masks" / f"{row['photo']}.png")
        counted = 100 * (np.array(mask) > 1).sum() / (np.array(mask) > 0).sum()
        assert (mask.mode, mask.size) == ("P", (256, 256))
        assert row["severity_pct"] == leaf["severity_pct"] == f"{counted:.3f}"
        assert counted == pytest.approx(severity, abs=1)
        assert float(leaf["leaf_mm2"]) == pytest.approx(int(leaf["leaf_px"]) / 100)
        assert Image.open(out / "overlays" / f"{row['photo']}.jpg").size == (512, 512)
    assert [lesion["area_px"] for lesion in read_rows(out / "lesions.csv")] == [
        a["lesion_px"],
        b["lesion_px"],
    ]
    run = json.loads((out / "run.json").read_text())
    assert run["model"]["hash"] == leafgauge.load_model(colour_model).hash
    assert (run["classes"]["1"], run["finished"]) == ("leaf", True)
    assert run["photos"] == {"ok": 2, "no_leaf": 1, "error": 1}
    assert run["smallest_lesion_mm2"] == pytest.approx(run["smallest_lesion_px"] / 100)


def test_paths_arrays_and_images_give_the_same_numbers(photos, colour_model):
    image = Image.open(photos / "a.png")
    results = leafgauge.measure([photos / "a.png", painted_leaf(80), image, image, np.ones(3)], colour_model)
    assert [row.photo for row in results] == ["a.png", "photo-2", "photo-3", "photo-4", "photo-5"]
    assert results.to_pandas().lesion_px.tolist()[:4] == [(results.mask("photo-2") == 2).sum()] * 4
    assert results[-1].status == "error"
    assert results.overlay(2).size == (512, 512)
    assert results._repr_html_().count("<img") == 4
    assert len(leafgauge.measure(np.stack([painted_leaf()] * 3), colour_model).leaves) == 3


@pytest.mark.parametrize("table", ["photos", "leaves", "lesions"])
def test_frames_are_the_same_with_and_without_a_folder(photos, out, colour_model, table):
    from pandas.testing import assert_frame_equal

    held = leafgauge.measure(photos, colour_model).to_pandas(table)
    assert_frame_equal(held, leafgauge.measure(photos, colour_model, out=out).to_pandas(table), atol=1e-3)
    assert list(held.columns) == list(read_rows(out / f"{table}.csv")[0])


def test_a_rerun_leaves_nothing_stale_and_keeps_the_users_files(photos, out, colour_model, tmp_path):
    leafgauge.measure(photos, colour_model, out=out)
    (out / "masks/mine.png").write_bytes(b"mine")
    shutil.rmtree(photos / "plot")
    leafgauge.measure(photos, colour_model, out=out, overlays=False, prune=True)
    leafgauge.measure(photos, colour_model, out=tmp_path / "fresh", overlays=False, workers=1)
    assert published(out) == published(tmp_path / "fresh") | {"masks/mine.png": b"mine"}
    assert not (out / "overlays").exists()


@pytest.mark.parametrize("below", [".", "out"])
def test_results_within_the_input_are_not_measured(photos, out, colour_model, below):
    originals = snapshot(photos)
    for folder in (photos / below, photos / below, out):
        assert [row.photo for row in leafgauge.measure(photos, colour_model, out=folder)] == [
            "a.png",
            "plot/b.png",
        ]
    assert originals.items() <= snapshot(photos).items()


def test_other_work_is_refused_until_overwriting_is_asked_for(
    photos, out, colour_model, altered_model, tmp_path
):
    other = altered_model("other", classes={"0": "background", "1": "leaf", "2": "rust", "3": "late_blight"})
    leafgauge.measure(photos, colour_model, out=out)
    before = snapshot(out)
    for paths, model, overwrite, problem in (
        (photos, other, False, "another model"),
        (photos, altered_model(colour_model.name, thresholds={"lesion": 0.4}), False, "another version of"),
        (photos / "plot", colour_model, False, "other photos"),
        ([photos, tmp_path / "missing"], colour_model, True, "does not exist"),
        (out / "overlays", colour_model, True, "No photos"),
    ):
        with pytest.raises(LeafgaugeError, match=problem):
            leafgauge.measure(paths, model, out=out, overwrite=overwrite)
        assert snapshot(out) == before
    assert leafgauge.measure(photos / "a.png", other, out=out, overwrite=True)[0].disease == "rust"
    assert list(snapshot(out / "masks")) == ["a.png.png"]


@pytest.mark.parametrize("name", ["photos.csv", "run.json", "report.html", "masks/a.png.png", "masks/x.png"])
def test_a_file_of_the_users_is_not_overwritten_even_on_request(photos, out, colour_model, name):
    theirs = save_photo(out / name).read_bytes()
    with pytest.raises(LeafgaugeError, match="not written by this command"):
        leafgauge.measure(photos, colour_model, out=out, overwrite=True)
    assert snapshot(out) == {name: theirs}


def test_an_interrupted_run_shows_no_tables_and_can_be_repeated(photos, out, colour_model):
    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        leafgauge.measure(photos, colour_model, out=out, progress=interrupt)
    assert not json.loads((out / "run.json").read_text())["finished"]
    assert not (out / "photos.csv").exists()
    assert len(leafgauge.measure(photos, colour_model, out=out)) == len(read_rows(out / "photos.csv")) == 2


def test_a_name_too_long_for_its_mask_fails_alone(photos, out, colour_model):
    save_photo(photos / f"{'z' * 250}.png")
    assert [row.status for row in leafgauge.measure(photos, colour_model, out=out)] == ["ok", "ok", "error"]


@pytest.mark.parametrize("option", ["dpi", "px_per_mm", "severe_at", "workers", "max_megapixels", "zoom"])
@pytest.mark.parametrize("value", [0, -1, float("nan"), float("inf"), "5"])
def test_senseless_options_are_refused(photos, out, colour_model, option, value):
    with pytest.raises(LeafgaugeError, match=option.replace("_", "-")):
        leafgauge.measure(photos, colour_model, out=out, **{option: value})
    assert not out.exists()


def test_two_runs_do_not_share_a_folder(photos, out, colour_model):
    def start_another(done, total):
        with pytest.raises(LeafgaugeError, match="Another run"):
            leafgauge.measure(photos / "a.png", colour_model, out=out, overwrite=True)

    leafgauge.measure(photos, colour_model, out=out, progress=start_another)
    assert len(snapshot(out / "masks")) == 2


def test_options_reach_the_tables_and_the_record(photos, out, colour_model):
    save_photo(photos / "wide.png", np.hstack([painted_leaf()] * 2))
    options = {"px_per_mm": 16, "scale": "1,5,50", "max_megapixels": 0.1}
    a, b, wide = leafgauge.measure(photos, colour_model, out=out, **options)
    assert (a.leaf_mm2, a.scale_source, a.scale_class - b.scale_class) == (100, "px_per_mm", 1)
    assert (wide.status, "over 0.1 million pixels" in wide.message) == ("error", True)
    recorded = json.loads((out / "run.json").read_text())["options"]
    assert leafgauge.measure(photos, colour_model, **recorded).photos == [a, b, wide]


def test_no_file_gives_away_a_path(photos, out, colour_model, tmp_path):
    (photos / "z.jpg").touch()
    leafgauge.measure(photos, colour_model, out=out)
    for content in snapshot(out).values():
        assert tmp_path.name.encode() not in content


def test_results_keep_their_rows_when_the_folder_is_gone(photos, out, colour_model):
    results = leafgauge.measure(photos, colour_model, out=out)
    shutil.rmtree(out)
    assert [row.severity_pct for row in results] == [25, 4]


def test_a_canopy_report_has_heat_maps_and_its_caveat_and_never_says_severity(photos, out, canopy_model):
    results = leafgauge.measure(photos, canopy_model, out=out, zoom=1)
    assert (results[0].plant_cover_pct, results[0].zoom) == (pytest.approx(25, abs=1), 1)
    page = (out / "report.html").read_text("utf-8")
    without_advice = html.unescape(page).replace(FLAGS["detached_leaves"], "")  # on how to get a severity
    assert "sever" not in (without_advice + repr(results)).lower()
    assert page.count("Not &lt;validated&gt;.") == 2  # at the top, and in the methods
    heat = np.array(Image.open(out / "heat_maps/a.png.png"))
    assert (heat[200, 250], heat[400, 250], heat.shape) == (7, 0, (480, 480))


@pytest.mark.parametrize("name", ["chlorosis", "Chlorosis"])
def test_a_class_for_chlorosis_fills_the_one_column(photos, out, altered_model, name):
    model = altered_model("yellows", classes={"0": "background", "1": "leaf", "2": name, "3": "eaten"})
    results = leafgauge.measure(photos, model, out=out)
    for table in ("photos", "leaves"):
        assert (out / f"{table}.csv").read_text().lower().count("chlorosis_pct") == 1
        shares = results.to_pandas(table)[["chlorosis_pct", "class_eaten_pct", "eaten_pct"]]
        assert shares.to_numpy().tolist() == [[25, 0, 0], [0, 4, 0]]
    assert results.leaves[0].chlorosis_pct == 25
