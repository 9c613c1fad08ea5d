"""Results folders as each version wrote them, which every later one must open, review and measure over."""

import json
import shutil
from pathlib import Path

import pytest
from painted import read_rows
from runs import correct, published

import leafgauge
from leafgauge import LeafgaugeError
from leafgauge.batch.update import apply_corrections
from leafgauge.results.corrections import Corrections
from leafgauge.results.methods import measuring_paragraph
from leafgauge.results.stored import StoredRun

KEPT = Path(__file__).parent.parent / "kept_results"


@pytest.fixture(params=sorted(path.parent.name for path in KEPT.glob("*/run.json")))
def kept(request, tmp_path):
    return shutil.copytree(KEPT, tmp_path / "kept") / request.param


def test_it_opens(kept):
    run = StoredRun(kept, photos=kept.parent / "photos")
    assert [(row.photo, row.status) for row in run.photos()] == [
        ("a.png", "ok"),
        ("plot/b.png", "ok"),
        ("table.png", "no_leaf"),
        ("z.jpg", "error"),
    ]
    a = run.measurement("a.png")
    assert (a.photo.severity_pct, a.leaves[0].leaf_mm2, a.lesions[0].area_px) == (25, 256, 6400)
    assert (run.masks("a.png").class_map == 2).sum() == 6400
    assert run.source("a.png").read().shape == (256, 256, 3)
    methods = measuring_paragraph(run.record)
    for fact in (
        "254 dpi",
        "8 pixels (0.08 mm²)",
        "from 2 of 4 photos",
        "1 photo in which no leaf was found",
    ):
        assert fact in methods


def test_it_is_reviewed_and_measured_over(kept, tmp_path):
    photos, model, lesions = kept.parent / "photos", kept.parent / "model", read_rows(kept / "lesions.csv")
    correct(kept, "a.png", photos)
    assert apply_corrections(kept, photos=photos) == ["a.png"]
    assert read_rows(kept / "leaves.csv")[0]["lesion_mm2"] == "32.000000"
    assert lesions[1].items() <= read_rows(kept / "lesions.csv")[1].items()

    # The digest of the paths is that of the machine which made the folder.
    leafgauge.measure(photos, model, out=tmp_path / "fresh", dpi=254)
    record = StoredRun(kept).record | {"inputs": StoredRun(tmp_path / "fresh").record["inputs"]}
    (kept / "run.json").write_text(json.dumps(record))
    (photos / "table.png").unlink()
    row = leafgauge.measure(photos, model, out=kept, dpi=254)[0]
    assert (row.review, row.severity_pct) == ("corrected", 12.5)
    assert not [name for name in published(kept) if "table" in name]


def test_a_kept_journal_knows_its_photos_and_takes_back_a_correction(tmp_path):
    kept = shutil.copytree(KEPT, tmp_path / "kept") / "journal-1"
    assert StoredRun(kept).inputs() == [kept.parent / "photos"]
    assert StoredRun(kept).measurement("plot/b.png").photo.severity_pct == 2
    Corrections(kept).clear("plot/b.png")
    apply_corrections(kept)
    assert [row["severity_pct"] for row in read_rows(kept / "leaves.csv")] == ["25.000", "4.000"]


def test_0_1_0_asks_where_its_photos_are():
    with pytest.raises(LeafgaugeError, match="--photos"):
        StoredRun(KEPT / "0.1.0").source("a.png")
