"""No run removes or replaces a result, a review or a user's edit unless it was asked to."""

import json
import os
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from painted import painted_leaf, read_rows, save_photo
from PIL import Image
from runs import add_to_table, correct, interrupt, locked, mask_stamps, published

import leafgauge
from leafgauge import LeafgaugeError
from leafgauge.batch.update import apply_corrections
from leafgauge.results.corrections import Corrections
from leafgauge.results.stored import StoredRun
from leafgauge.results.tables import Table
from leafgauge.review.session import Session


@pytest.fixture
def measure(photos, out, colour_model):
    """Measures into a folder that holds a finished run."""
    leafgauge.measure(photos, colour_model, out=out, dpi=254)
    return lambda **options: leafgauge.measure(photos, out=out, **options)


def test_missing_photos_keep_their_results_until_they_are_pruned(measure, photos, out, tmp_path):
    before = published(out)
    (photos / "a.png").rename(tmp_path / "a.png")
    results = measure()
    assert "Kept the results of 1 missing photo (first: a.png). --prune" in repr(results)
    assert (len(results), (results.mask("a.png") == 2).sum()) == (2, 6400)
    assert [name for name, _ in before.items() ^ published(out).items()] == ["run.json"] * 2
    assert json.loads((out / "run.json").read_text())["missing_photos"] == 1

    a, b = measure(severe_at=2, dpi=127)
    assert (a.leaf_mm2, b.leaf_mm2, "earlier model, version or options" in a.message) == (256, 1024, True)
    assert "1 photo are from an earlier model" in (out / "report.html").read_text("utf-8")
    shutil.copy(tmp_path / "a.png", photos)
    assert [(row.leaf_mm2, row.message) for row in measure()] == [(1024, None)] * 2
    (photos / "a.png").unlink()
    assert [row.photo for row in measure(prune=True)] == ["plot/b.png"]
    assert list(mask_stamps(out)) == ["b.png"]


def test_missing_photos_do_not_join_the_tables_of_other_classes(measure, photos, out, canopy_model):
    (photos / "a.png").unlink()
    with pytest.raises(LeafgaugeError, match="1 missing photo"):
        measure(model=canopy_model, overwrite=True)
    assert len(measure(model=canopy_model, overwrite=True, prune=True)) == 1


def test_the_next_memory_card_is_refused(measure, photos, out):
    before = published(out)
    Corrections(out).exclude("a.png")
    save_photo(photos / "a.png", painted_leaf(40))
    with pytest.raises(LeafgaugeError, match=r"1 photo .*first: a.png, which has changed.*--prune"):
        measure()
    assert before.items() <= published(out).items()
    row = measure(prune=True)[0]
    assert (row.severity_pct, row.review) == (6.25, "")


def test_a_photo_that_fails_now_keeps_its_earlier_result(measure, out):
    results = measure(severe_at=30, max_megapixels=0.01)
    assert [(row.severity_pct, "earlier" in row.message) for row in results] == [(25, True), (4, True)]
    assert "2 photos that could not be measured again" in repr(results)


def test_a_renamed_photo_that_fails_now_keeps_its_earlier_result(measure, photos, out):
    add_to_table(out, "a.png", note="mine")
    correct(out, "a.png")
    measure()
    (photos / "a.png").rename(photos / "c.png")
    results = measure(severe_at=30, max_megapixels=0.01)
    row = results["c.png"]
    assert (row.severity_pct, row.review, "earlier" in row.message) == (12.5, "corrected", True)
    assert [leaf.photo for leaf in results.leaves] == ["c.png", "plot/b.png"]
    assert (results.mask("c.png") == 2).sum() == 3200
    assert (sorted(mask_stamps(out)), read_rows(out / "photos.csv")[0]["note"]) == (
        ["b.png", "c.png"],
        "mine",
    )
    assert measure(max_megapixels=False)["c.png"].message is None


def test_an_interrupted_runs_work_does_not_replace_a_missing_photos_result(measure, photos):
    save_photo(photos / "a.png", painted_leaf(40))
    with pytest.raises(KeyboardInterrupt):
        measure(prune=True, progress=lambda done, total: done == total and interrupt())
    (photos / "a.png").unlink()
    assert measure()["a.png"].severity_pct == 25


def test_a_renamed_photo_is_not_measured_again(measure, photos, out, tmp_path, colour_model):
    (photos / "a.png").rename(photos / "c.png")
    seen = []
    measure(progress=lambda *count: seen.append(count))
    leafgauge.measure(photos, colour_model, out=tmp_path / "fresh", dpi=254)
    assert (seen, published(out)) == ([(2, 2)], published(tmp_path / "fresh"))


def test_a_new_name_that_is_too_long_for_the_mask_loses_nothing(measure, photos, out):
    before = published(out)
    (photos / "a.png").rename(photos / f"{'z' * 250}.png")
    with pytest.raises(LeafgaugeError, match="Rename the photo"):
        measure()
    assert published(out) == before


def test_an_error_row_stays_when_its_photo_goes_and_follows_it_when_it_is_renamed(measure, photos, out):
    def rows(**options):
        measure(**options)
        return [(row["photo"], row["status"], row["note"]) for row in read_rows(out / "photos.csv")][2:]

    (photos / "x.png").write_bytes(b"cut short")
    measure()
    add_to_table(out, "x.png", note="retake")
    (photos / "x.png").rename(photos / "y.png")
    assert rows() == [("y.png", "error", "retake")]
    (photos / "y.png").unlink()
    assert rows() == rows(severe_at=30) == [("y.png", "error", "retake")]
    save_photo(photos / "y.png", painted_leaf(40))
    (photos / "z.png").touch()
    assert rows() == [("y.png", "ok", "retake"), ("z.png", "error", "")]
    (photos / "z.png").unlink()
    assert rows(prune=True) == [("y.png", "ok", "retake")]


def test_finished_results_stay_whole_until_their_replacement_is(measure, out, canopy_model):
    before = published(out)
    with pytest.raises(KeyboardInterrupt):
        measure(model=canopy_model, overwrite=True, progress=interrupt)
    assert (published(out), StoredRun(out).photos()[0].severity_pct) == (before, 25)
    seen = []
    assert measure(model=canopy_model, overwrite=True, progress=lambda *count: seen.append(count))[0].zoom
    assert seen == [(1, 2), (2, 2)]


@pytest.mark.parametrize("finish", [apply_corrections, None])
def test_moves_that_were_cut_short_are_finished(
    measure, photos, out, tmp_path, colour_model, monkeypatch, finish
):
    replace = os.replace

    def stopping(path, target):
        return interrupt() if Path(path).match(".publishing/leaves.csv") else replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "replace", stopping)
        measure(dpi=127)
    assert StoredRun(out).is_behind()
    finish(out) if finish else measure()
    leafgauge.measure(photos, colour_model, out=tmp_path / "fresh", dpi=127)
    assert published(out) == published(tmp_path / "fresh")


def test_reviews_follow_photos_that_swap_names(measure, photos, out, tmp_path):
    Corrections(out).exclude("plot/b.png")
    correct(out, "a.png")
    (photos / "a.png").rename(tmp_path / "a.png")
    (photos / "plot/b.png").rename(photos / "a.png")
    (tmp_path / "a.png").rename(photos / "plot/b.png")
    assert [(row.review, row.severity_pct) for row in measure()] == [("excluded", 4), ("corrected", 12.5)]
    assert sorted(Corrections(out).states()) == ["a.png", "plot/b.png"]


@pytest.mark.parametrize(("separator", "encoding"), [(",", "utf-8-sig"), (";", "cp1252")])
def test_a_column_and_an_exclusion_typed_into_the_table_stay(measure, photos, out, separator, encoding):
    add_to_table(out, "a.png", separator, encoding, note="séché, -3", review="Excluded")
    edited = (out / "photos.csv").read_bytes()
    (photos / "a.png").rename(photos / "c.png")
    assert "kept as photos.edited-1.csv" in repr(measure())
    measure(severe_at=30)
    rows = [(row["photo"], row["review"], row["note"]) for row in read_rows(out / "photos.csv")]
    assert rows == [("c.png", "excluded", "séché, -3"), ("plot/b.png", "", "")]
    assert [path.read_bytes() for path in out.glob("*edited*")] == [edited]


def test_other_edits_are_kept_beside_the_new_files(measure, out):
    (out / "leaves.csv").write_text("mine")
    mask = save_photo(out / "masks/a.png.png").read_bytes()
    assert (measure().mask("a.png") == 2).sum() == 6400
    assert (out / "leaves.edited-1.csv").read_text() == "mine"
    assert (out / "masks/a.png.edited-1.png").read_bytes() == mask


@pytest.mark.parametrize("new_name", ["a.png", "c.png"])
def test_an_overlay_that_was_drawn_on_is_kept(measure, photos, out, new_name):
    drawn = save_photo(out / "overlays/a.png.jpg").read_bytes()
    (photos / "a.png").rename(photos / new_name)
    assert "a.png.jpg was edited, and is kept as overlays/a.png.edited-1.jpg." in measure().notes
    assert [path.read_bytes() for path in out.rglob("*edited*")] == [drawn]


@pytest.mark.parametrize("renamed", ["corrections/review.json", "corrections"])
def test_reviews_that_went_astray_stop_the_run(measure, out, renamed):
    correct(out, "a.png")
    measure()
    moved = (out / renamed).rename(out / f"{renamed} (conflict)")
    for command in (measure, lambda: apply_corrections(out)):
        with pytest.raises(LeafgaugeError, match=r"review\.json, which lists the reviews, is missing"):
            command()
    moved.rename(out / renamed)
    assert measure()[0].severity_pct == 12.5


def test_older_reviews_beside_a_sync_tools_copy_stop_the_run(measure, out):
    record = out / "corrections/review.json"
    Corrections(out).exclude("plot/b.png")
    older = record.read_bytes()
    correct(out, "a.png")
    measure()
    copy = shutil.copy(record, record.with_name("review (conflicted copy).json"))
    assert measure()[0].severity_pct == 12.5
    record.write_bytes(older)
    for command in (measure, lambda: apply_corrections(out)):
        with pytest.raises(LeafgaugeError, match=r"last review of a\.png.*conflicted copy"):
            command()
    copy.replace(record)
    assert measure()[0].severity_pct == 12.5


def test_a_word_for_overwrite_does_not_pass_for_true(measure):
    with pytest.raises(LeafgaugeError, match="Give True, False or 'model'"):
        measure(overwrite="no")


def test_a_locked_table_changes_nothing_and_loses_no_work(measure, out):
    before = published(out)
    with locked(out / "leaves.csv"), pytest.raises(LeafgaugeError, match=r"leaves\.csv is open in another"):
        measure(dpi=127)
    assert published(out) == before
    staged = mask_stamps(out / ".measuring")
    assert (measure(dpi=127)[0].leaf_mm2, mask_stamps(out)) == (1024, staged)


def test_a_repeated_run_keeps_the_model_and_options(measure, out, colour_model):
    stamps = mask_stamps(out)
    results = measure()
    assert (results[0].leaf_mm2, mask_stamps(out)) == (256, stamps)
    assert f"last run: --model {colour_model.name} --dpi 254." in repr(results)
    assert "Scale: --dpi in 2 photos." in repr(results)
    assert measure(px_per_mm=16)[0].leaf_mm2 == 100
    assert measure(model=colour_model, overwrite=True)[0].leaf_mm2 is None


def test_a_remembered_scale_never_overrides_a_new_scans_own(photos, out, colour_model):
    def scan(name, dpi):
        Image.fromarray(painted_leaf(dpi // 20)).save(photos / name, dpi=(dpi, dpi))

    def scales(**options):
        return [row.scale_source for row in leafgauge.measure(photos, colour_model, out=out, **options)][:4]

    scan("b.png", 1200)
    assert scales(dpi=254)[:2] == ["dpi", "dpi"]
    scan("c.png", 600)
    scan("d.png", 300)  # which a camera may have stored
    assert scales() == scales(severe_at=30) == ["dpi", "dpi", "scanner", None]
    correct(out, "c.png")
    assert scales() == ["dpi", "dpi", "scanner", None]
    assert scales(dpi=254) == ["dpi"] * 4


def test_a_copy_without_hidden_files_opens_in_review_and_is_measured_on(
    measure, photos, out, tmp_path, colour_model
):
    for name in ("a.png", "plot/b.png"):
        correct(out, name)
    Corrections(out).exclude("plot/b.png")
    measure()
    copy = shutil.copytree(out, tmp_path / "copy", ignore=shutil.ignore_patterns(".*"))
    with closing(Session(copy, photos=photos)) as session:
        run = session.run()
        assert [run.photo(name)["review"] for name in ("a.png", "plot/b.png")] == ["corrected", "excluded"]
        with session.tables.changing():
            run.editor.review("a.png", run.editor.version("a.png"), "reset")
    assert [row["severity_pct"] for row in read_rows(copy / "photos.csv")] == ["25.000", "2.000"]
    assert [row.review for row in leafgauge.measure(photos, colour_model, out=copy)] == ["", "excluded"]
    assert not list(copy.glob("*edited*"))


def test_a_copy_without_hidden_files_knows_its_photos_by_content(
    measure, photos, out, tmp_path, colour_model
):
    add_to_table(out, "a.png", note="mine")
    measure()
    copy = shutil.copytree(out, tmp_path / "copy", ignore=shutil.ignore_patterns(".*"))
    moved = (photos / "a.png").rename(tmp_path / "a.png")
    save_photo(photos / "a.png", painted_leaf(40))
    with pytest.raises(LeafgaugeError, match="has changed"):
        StoredRun(copy, photos=photos).source("a.png")
    with pytest.raises(LeafgaugeError, match=r"a\.png, which has changed"):
        leafgauge.measure(photos, colour_model, out=copy)
    moved.rename(photos / "c.png")
    leafgauge.measure(photos, colour_model, out=copy)
    rows = [(row["photo"], row["severity_pct"], row["note"]) for row in read_rows(copy / "photos.csv")]
    assert rows == [("a.png", "6.250", ""), ("c.png", "25.000", "mine"), ("plot/b.png", "4.000", "")]


def test_a_correction_formats_only_its_own_rows(measure, out, monkeypatch):
    formatted, lines = [], Table.lines
    monkeypatch.setattr(Table, "lines", lambda table, rows: formatted.extend(rows) or lines(table, rows))
    correct(out, "a.png")
    apply_corrections(out)
    assert {row.photo for row in formatted} == {"a.png"}
    assert [row["severity_pct"] for row in read_rows(out / "leaves.csv")] == ["12.500", "4.000"]


def test_a_missing_photo_can_be_excluded_but_not_corrected(measure, photos, out):
    correct(out, "a.png")
    measure()
    correct(out, "plot/b.png")
    Corrections(out).exclude("a.png")
    moved = photos.rename(photos.with_name("moved"))
    save_photo(photos / "new.png", painted_leaf(40))
    a, b, _ = measure()
    assert (a.review, a.severity_pct, b.status, "is missing" in b.message) == (
        "excluded",
        12.5,
        "error",
        True,
    )
    shutil.copytree(moved, photos, dirs_exist_ok=True)
    assert [row.severity_pct for row in measure()] == [12.5, 6.25, 2]


def test_an_added_column_outlasts_a_damaged_journal(measure, out, colour_model):
    add_to_table(out, "a.png", note="mine")
    measure()
    (out / ".journal.sqlite").write_bytes(b"damaged")
    measure(model=colour_model)
    assert [row["note"] for row in read_rows(out / "photos.csv")] == ["mine", ""]


def test_another_model_alone_keeps_the_options_and_refuses_a_replaced_photo(measure, photos, altered_model):
    other = altered_model("other", thresholds={"lesion": 0.49})
    assert measure(model=other, overwrite="model")[0].leaf_mm2 == 256
    assert measure(dpi=False)[0].leaf_mm2 is None
    save_photo(photos / "a.png", painted_leaf(40))
    with pytest.raises(LeafgaugeError, match="--prune"):
        measure(overwrite="model")
