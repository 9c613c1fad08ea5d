"""A model folder, its results and their reviews, all written by 0.3.0's own code.

`plot/corrected.png` is one leaf that was split in review, which then drew a seam of background.
"""

import shutil
from contextlib import closing
from pathlib import Path

import pytest
from painted import read_rows

import leafgauge
from leafgauge.labels.dataset import read_dataset
from leafgauge.results.stored import StoredRun
from leafgauge.review.session import Session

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
        percents = [leaf["percent"] for leaf in run.leaves("plot/corrected.png")]
    assert percents == pytest.approx([100 * 1024 / 16160, 0])
    assert read_rows(kept / "results/photos.csv") == read_rows(KEPT / "results/photos.csv")


def test_it_is_analysed_as_a_trial(kept):
    (kept / "book.csv").write_text("plot,photo\n1,accepted.png\n2,two.png\n3,excluded.png\n4,cut.png\n")
    plots = (
        leafgauge.trial(kept / "results", kept / "book.csv").to_pandas("plots").dropna(subset="severity_pct")
    )
    assert plots["severity_pct"].tolist() == pytest.approx([25, 7.759, 7.812])
    drawn = leafgauge.diagrams(kept / "results", levels=[5, 25]).diagrams
    assert [(diagram.photo, diagram.leaf) for diagram in drawn] == [("two.png", 2), ("accepted.png", 1)]
