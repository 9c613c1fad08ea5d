"""Corrections in the tables, masks and report."""

import json
import shutil

import numpy as np
import pytest
from painted import painted_leaf, read_rows, save_photo, snapshot
from runs import correct, published

import leafgauge
from leafgauge import LeafgaugeError
from leafgauge.batch.update import apply_corrections
from leafgauge.results.corrections import Corrections
from leafgauge.results.stored import StoredRun


@pytest.fixture
def measured(photos, out, colour_model):
    leafgauge.measure(photos, colour_model, out=out)
    return published(out)


def column(out, name, table="photos"):
    return [row[name] for row in read_rows(out / f"{table}.csv")]


def test_a_correction_is_counted_and_can_be_taken_back(measured, out):
    class_map = correct(out, "a.png")
    assert (apply_corrections(out), apply_corrections(out)) == (["a.png"], [])
    for table in ("photos", "leaves"):
        assert column(out, "severity_pct", table) == ["12.500", "4.000"]
        assert column(out, "review", table) == ["corrected", ""]
    assert column(out, "area_px", "lesions") == ["3200", "1024"]
    run = StoredRun(out)
    assert np.array_equal(run.masks("a.png").class_map, class_map)
    assert (run.model_masks("a.png").class_map == 2).sum() == 6400
    assert run.measurement("a.png").lesions[0].area_px == 3200
    assert (out / "overlays/a.png.jpg").read_bytes() != measured["overlays/a.png.jpg"]
    assert "corrected by hand in 1 photo" in (out / "report.html").read_text("utf-8")

    Corrections(out).clear("a.png")
    apply_corrections(out)
    assert {name: file for name, file in published(out).items() if "corrections" not in name} == measured


def test_excluded_rows_keep_their_numbers_and_leave_the_means(measured, photos, out, colour_model):
    run = StoredRun(out)
    Corrections(out).exclude("a.png")
    Corrections(out).save(
        "plot/b.png", run.masks("plot/b.png").class_map, run.classes, painted_leaf(32, 3), "accepted"
    )
    apply_corrections(out)
    assert column(out, "review") == column(out, "review", "leaves") == ["excluded", "accepted"]
    assert column(out, "severity_pct") == ["25.000", "4.000"]
    assert (out / "lesions.csv").read_bytes() == measured["lesions.csv"]
    assert "Left out: 1 photo excluded on review." in (out / "report.html").read_text("utf-8")
    assert json.loads((out / "run.json").read_text())["review"] == {
        "accepted": 1,
        "corrected": 0,
        "excluded": 1,
    }
    assert leafgauge.measure(photos, colour_model, out=out).overview.mean == 4


def test_measuring_again_with_any_model_loses_none(
    measured, photos, out, colour_model, altered_model, canopy_model
):
    correct(out, "a.png")
    apply_corrections(out)
    applied, kept = published(out), snapshot(out / "corrections")
    renamed = altered_model("other", classes={"0": "background", "1": "leaf", "2": "rust", "3": "spot"})
    for model, disease in ((renamed, "rust"), (canopy_model, "early_blight")):
        row = leafgauge.measure(photos, model, out=out, overwrite=True)[0]
        assert (row.review, row.lesion_px, row.disease) == ("corrected", 3200, disease)
    leafgauge.measure(photos / "plot", colour_model, out=out, overwrite=True)
    assert not (out / "model_masks").exists()
    leafgauge.measure(photos, colour_model, out=out, overwrite=True)
    assert (published(out), snapshot(out / "corrections")) == (applied, kept)


def test_one_more_pustule_makes_it_another_photo(measured, photos, out, colour_model):
    correct(out, "a.png")
    later = painted_leaf(80)
    later[180:184, 60:64] = later[70, 100]
    save_photo(photos / "a.png", later)
    with pytest.raises(LeafgaugeError, match="has changed since"):
        apply_corrections(out)
    row = leafgauge.measure(photos, colour_model, out=out, prune=True)[0]
    assert (row.review, row.lesion_px >= 6400, "not used" in row.message) == ("", True, True)
    save_photo(photos / "a.png", painted_leaf(80))
    row = leafgauge.measure(photos, colour_model, out=out, prune=True)[0]
    assert (row.review, row.lesion_px, row.message) == ("corrected", 3200, None)


def test_photos_may_move_with_their_results_or_alone(measured, photos, out, tmp_path):
    correct(out, "plot/b.png")
    Corrections(out).exclude("a.png")
    (season := tmp_path / "season").mkdir()
    photos, out = (shutil.move(folder, season / folder.name) for folder in (photos, out))
    assert StoredRun(out).inputs() == [photos]
    assert StoredRun(out).source("plot/b.png").path == photos / "plot/b.png"
    moved = photos.rename(tmp_path / "elsewhere")
    with pytest.raises(LeafgaugeError, match=r"b\.png has moved"):
        apply_corrections(out)
    assert column(out, "review") == ["excluded", ""]
    assert apply_corrections(out, photos=moved) == ["plot/b.png"]


@pytest.mark.parametrize("step", ["batch.update.sizes_of", "results.change.write_report"])
@pytest.mark.parametrize("finish_by", ["apply", "measure"])
def test_an_update_that_is_cut_short_is_finished_later(
    measured, photos, out, colour_model, monkeypatch, step, finish_by
):
    correct(out, "a.png")
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(f"leafgauge.{step}", None)
        apply_corrections(out)
    assert (out / "leaves.csv").read_bytes() == measured["leaves.csv"]
    apply_corrections(out) if finish_by == "apply" else leafgauge.measure(photos, colour_model, out=out)
    assert column(out, "lesion_px") == ["3200", "1024"]
    assert (StoredRun(out).model_masks("a.png").class_map == 2).sum() == 6400


def test_a_name_can_not_lead_out_of_the_folder(measured, out):
    for ask in (StoredRun(out).masks, StoredRun(out).source, StoredRun(out).measurement):
        with pytest.raises(LeafgaugeError):
            ask("../overlays/a.png")


@pytest.mark.parametrize("change", ["renamed", "namesake"])
def test_reviews_follow_photos_to_their_new_names(tmp_path, out, colour_model, change):
    may, june = folders = tmp_path / "may", tmp_path / "june"
    save_photo(may / "a.png", painted_leaf(80))
    save_photo(may / "b.png", painted_leaf(80))
    save_photo(june / "c.png", painted_leaf(32))
    leafgauge.measure(folders, colour_model, out=out)
    for name in ("b.png", "c.png"):
        correct(out, name)
    for name in ("a.png", "c.png"):
        Corrections(out).exclude(name)
    if change == "renamed":
        (may / "b.png").rename(may / "b2.png")
        (june / "c.png").rename(june / "c2.png")
        names = ["a.png", "b2.png", "c2.png"]
    else:  # every name now needs its folder
        save_photo(june / "a.png", painted_leaf(8))
        names = ["may/a.png", "may/b.png", "june/c.png"]
    results = leafgauge.measure(folders, colour_model, out=out)
    assert [(results[name].review, results[name].severity_pct) for name in names] == [
        ("excluded", 25),
        ("corrected", 12.5),
        ("excluded", 2),
    ]
    assert sorted(Corrections(out).states()) == sorted(names)
    assert list(snapshot(out / "corrections/masks")) == [f"{names[1]}.png"]


def test_a_deleted_photos_review_stays_and_passes_to_no_other(measured, photos, out, colour_model):
    Corrections(out).exclude("a.png")
    (photos / "a.png").unlink()
    save_photo(photos / "new.png", painted_leaf(40))
    assert [row.review for row in leafgauge.measure(photos, colour_model, out=out, prune=True)] == ["", ""]
    assert list(Corrections(out).states()) == ["a.png"]
