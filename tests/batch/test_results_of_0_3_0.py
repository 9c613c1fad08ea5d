"""A model folder, its results and their reviews, all written by 0.3.0's own code.

`plot/corrected.png` is one leaf that was split in review, which then drew a seam of background.
"""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from painted import read_rows
from runs import mask_stamps

import leafgauge
from leafgauge.core.classes import Classes
from leafgauge.labels.dataset import read_dataset
from leafgauge.results.stored import StoredRun
from leafgauge.results.tables import Table
from leafgauge.review.session import Session
from leafgauge.review.viewer.edits import Edit

KEPT = Path(__file__).parent.parent / "kept_results/0.3.0"
REVIEWS = {
    "accepted.png": "accepted",
    "cut.png": "",
    "excluded.png": "excluded",
    "plot/corrected.png": "corrected",
    "two.png": "",
}


@pytest.fixture
def kept(tmp_path):
    return shutil.copytree(KEPT, tmp_path / "kept")


def test_it_loads(kept):
    run = StoredRun(kept / "results")
    assert {row.photo: row.review for row in run.photos()} == REVIEWS
    two = run.measurement("two.png")
    assert [(leaf.leaf_px, leaf.hole_px) for leaf in two.leaves] == [(22800, 1200), (24000, 0)]
    assert leafgauge.load_model(kept / "model").hash == run.record["model"]["hash"]
    labelled = read_dataset(kept / "results").train
    assert [photo.load(instances=True).instance_ids[..., 0].max() for photo in labelled] == [1, 2]


def test_it_opens_in_review(kept):
    with closing(Session(kept / "results")) as session:
        run = session.run()
        assert {name: run.photo(name)["review"] for name in REVIEWS} == REVIEWS
        percents = [leaf["percent"] for leaf in run.details("plot/corrected.png")["leaves"]]
    assert percents == pytest.approx([100 * 1024 / 16160, 0], abs=0.001)  # as rounded in the table
    assert read_rows(kept / "results/photos.csv") == read_rows(KEPT / "results/photos.csv")


def test_it_is_analysed_as_a_trial(kept):
    (kept / "book.csv").write_text("plot,photo\n1,accepted.png\n2,two.png\n3,excluded.png\n4,cut.png\n")
    plots = (
        leafgauge.trial(kept / "results", kept / "book.csv").to_pandas("plots").dropna(subset="severity_pct")
    )
    assert plots["severity_pct"].tolist() == pytest.approx([25, 7.759, 7.812])
    drawn = leafgauge.diagrams(kept / "results", levels=[5, 25]).diagrams
    assert [(diagram.photo, diagram.leaf) for diagram in drawn] == [("two.png", 2), ("accepted.png", 1)]


def test_its_model_measures_every_photo_again_and_keeps_the_reviews(kept):
    out = kept / "results"
    before = mask_stamps(out)
    results = leafgauge.measure(kept / "photos", kept / "model", out=out, dpi=254)
    assert not before.items() & mask_stamps(out).items()
    assert {row.photo: row.review for row in results} == REVIEWS
    corrected = [leaf for leaf in results.leaves if leaf.photo == "plot/corrected.png"]
    assert [(leaf.leaf_px, leaf.lesion_px) for leaf in corrected] == [(16160, 1024), (8960, 0)]
    assert results["two.png"].severity_pct == pytest.approx(7.688, abs=0.3)
    assert StoredRun(out).record["version"] == leafgauge.__version__


def test_a_copy_without_hidden_files_keeps_its_reviews_and_its_old_tables(kept):
    out = shutil.copytree(kept / "results", kept / "copy", ignore=shutil.ignore_patterns(".*"))
    with pytest.raises(leafgauge.LeafgaugeError, match="what may be other photos"):
        leafgauge.measure(kept / "photos", kept / "model", out=out)
    results = leafgauge.measure(kept / "photos", kept / "model", out=out, overwrite=True)
    assert {row.photo: row.review for row in results} == REVIEWS
    assert "photos.csv may have been edited, and is kept as photos.edited-1.csv." in results.notes
    assert read_rows(out / "photos.edited-1.csv") == read_rows(KEPT / "results/photos.csv")


def test_a_new_review_upgrades_the_folder_and_changes_no_other_row(kept):
    out = kept / "results"
    with closing(Session(out)) as session:
        editor, name = session.run().editor, "plot/corrected.png"
        with session.tables.changing():
            editor.edit(name, editor.version(name), Edit(tool="merge", points=[(60, 150), (200, 150)]))
    run = StoredRun(out)
    assert [leaf.leaf_px for leaf in run.measurement(name).leaves] == [16160 + 8960]
    assert (run.record["format"], run.record["version"]) == (2, "0.3.0")
    assert json.loads((out / "corrections/review.json").read_text())["format"] == 2
    for old, new in zip(*(read_rows(folder / "results/photos.csv") for folder in (KEPT, kept)), strict=True):
        assert old["photo"] == name or old.items() <= new.items()
    assert leafgauge.measure(kept / "photos", kept / "model", out=out, dpi=254)[name].leaves == 1


def test_a_class_does_not_pass_for_the_new_column_of_its_name(tmp_path):
    path = tmp_path / "leaves.csv"
    old = (KEPT / "results/leaves.csv").read_text()
    path.write_text(old.replace("early_blight", "eaten").replace("late_blight", "Chlorosis"))
    leaf = next(Table("leaves", Classes(("background", "leaf", "eaten", "Chlorosis"))).read(path))
    assert (leaf.class_pct, leaf.eaten_pct, leaf.chlorosis_pct) == ({"eaten": 25, "Chlorosis": 0}, None, 0)
