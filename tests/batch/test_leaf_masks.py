"""Leaves that touch, from the model's word to every file and command that follows."""

import shutil
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from painted import painted_leaf, read_rows, save_photo
from PIL import Image
from runs import mask_stamps, published

import leafgauge
from leafgauge.inference.model import Model
from leafgauge.photos.find import find_photos
from leafgauge.reports.colours import class_colours
from leafgauge.results.stored import StoredRun
from leafgauge.review.session import Session
from leafgauge.review.viewer.edits import Edit

NUMBERS = np.zeros((256, 256), np.uint16)
NUMBERS[48:208, 48:112], NUMBERS[48:208, 112:208] = 1, 2


@pytest.fixture
def measure(tmp_path, out, colour_model, monkeypatch):
    """Measures one painted square, which the model takes for two leaves."""
    predict = Model.predict

    def predict_two(model, photo, **options):
        return replace(predict(model, photo, **options), leaf_map=np.uint16([0, 900, 4])[NUMBERS])

    monkeypatch.setattr(Model, "predict", predict_two)
    photo = save_photo(tmp_path / "photos/a.png", painted_leaf(80))
    return lambda out=out: leafgauge.measure(photo.parent, colour_model, out=out)


def review(out, *changes):
    """Each is an edit or the name of an action."""
    with closing(Session(out)) as session:
        editor = session.run().editor
        for change in changes:
            with session.tables.changing():
                make = editor.edit if isinstance(change, Edit) else editor.review
                make("a.png", editor.version("a.png"), change)
    return [int(row["leaf_px"]) for row in read_rows(out / "leaves.csv")]


def test_the_leaf_mask_has_the_numbers_of_the_table(measure, out):
    for results in (measure(), measure(None)):
        assert [(leaf.leaf, leaf.severity_pct) for leaf in results.leaves] == [
            (1, 12.5),
            (2, pytest.approx(100 / 3, abs=0.001)),
        ]
        assert np.array_equal(results.leaf_mask(), NUMBERS)
        on_border = np.asarray(results.overlay())[380, 223:225].astype(int)
        assert np.abs(on_border - class_colours(results.classes)[1]).max() < 30
        assert (results[0].flags, results.overview.flagged) == (("leaves_touching",), 0)
    with Image.open(out / "leaf_masks/a.png.png") as image:
        assert image.mode == "I;16" and np.array_equal(image, NUMBERS)


def test_a_leaf_mask_is_not_taken_for_a_photo(measure, out):
    measure()
    assert [source.name for source in find_photos(out.parent)] == ["photos/a.png"]


def test_separate_leaves_need_no_file(photos, out, colour_model):
    results = leafgauge.measure(photos, colour_model, out=out)
    assert np.array_equal(results.leaf_mask("a.png"), NUMBERS > 0)
    assert not (out / "leaf_masks").exists()


def test_a_photo_is_measured_again_only_if_its_leaf_mask_is_lost(measure, out):
    measure()
    before, stamps = published(out), mask_stamps(out)
    measure()
    assert mask_stamps(out) == stamps
    (out / "leaf_masks/a.png.png").unlink()
    measure()
    assert published(out) == before


def test_reviews_relabel_and_can_be_taken_back(measure, out):
    measure()
    before = published(out)
    merge = Edit(tool="merge", points=[(60, 200), (200, 200)])
    assert review(out, "accept") == [10240, 15360]
    assert review(out, merge) == [25600]
    assert not (out / "leaf_masks").exists()
    assert np.array_equal(StoredRun(out).model_masks("a.png").leaf_map, NUMBERS)
    assert [source.name for source in find_photos(out.parent)] == ["photos/a.png"]
    parts = review(
        out,
        Edit(tool="split", points=[(0, 180), (255, 180)]),
        merge.model_copy(update={"points": [(60, 60), (60, 200)]}),
        "undo",
    )
    assert sorted(parts) == pytest.approx([28 * 160, 132 * 160], abs=160) and sum(parts) == 25600
    assert [leaf.leaf_px for leaf in measure().leaves] == parts
    assert review(out, "reset") == [10240, 15360]
    assert {name: file for name, file in published(out).items() if "corrections" not in name} == before


def test_evaluate_and_diagrams_tell_the_leaves_apart(measure, out, tmp_path, colour_model):
    measure()
    drawn = leafgauge.diagrams(out, levels=[10, 30]).diagrams
    assert [(diagram.leaf, round(diagram.severity_pct, 1)) for diagram in drawn] == [(1, 12.5), (2, 33.3)]
    review(out, "accept")
    data = shutil.copytree(out / "corrections", tmp_path / "data")
    for kind in ("images", "masks", "leaf_masks"):
        (data / kind / "a.png.png").rename(data / kind / "a.png")
    for source in ({"model": colour_model}, {"predictions": out}):
        assert leafgauge.evaluate(data, out=tmp_path / "scores", **source).metrics[
            "mask_ap"
        ] == pytest.approx(1)
    shutil.rmtree(out / "leaf_masks")
    assert leafgauge.evaluate(data, predictions=out).metrics["mask_ap"] < 0.7
