import json
import shutil

import numpy as np
import pytest
from labelled_sets import COLOURS, leaf_map, save, write_set
from spotted_sets import write_spotted_set

import leafgauge


def with_config(model, folder, **changes):
    shutil.copytree(model, folder)
    save(folder / "config.json", json.loads((folder / "config.json").read_bytes()) | changes)
    return folder


def test_figures_without_the_photos_that_training_repeats(tmp_path):
    data = write_spotted_set(tmp_path / "data", train=2, val=2)
    for number, path in enumerate(sorted(data.glob("*/images/*"))):  # the last is the first, mirrored
        blocks = np.random.default_rng(number % 3).integers(0, 256, (8, 10, 3), np.uint8)
        save(path, blocks.repeat(16, 0).repeat(16, 1)[:, :: -1 if number == 3 else 1])
    shutil.copytree(data / "val/masks", tmp_path / "masks")
    save(tmp_path / "masks/2.png", np.zeros((128, 160), np.uint8))
    result = leafgauge.evaluate(data, predictions=tmp_path / "masks", out=tmp_path / "out")
    assert (result.metrics["leaked_photos"], result.metrics["lesion_f1_per_photo"]) == (["3.png"], 0.5)
    assert [result.metrics["without_leaks"][key] for key in ("photos", "lesion_f1")] == [1, 0]
    assert "Without leaked photos" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_the_error_of_flagged_and_unflagged_photos(colour_model, tmp_path):
    data = write_set(tmp_path / "data", {"whole": leaf_map(20), "cut": leaf_map(20)})
    half = leaf_map(20)[:, : leaf_map().shape[1] // 2]
    save(data / "images/cut.png", COLOURS[half])
    save(data / "masks/cut.png", np.minimum(half, 1))  # labelled healthy, so the model seems wrong
    result = leafgauge.evaluate(data, model=colour_model)
    flags, table = result.metrics["flags"], result.to_pandas().set_index("photo")
    measured = leafgauge.measure(data / "images", model=colour_model).to_pandas().set_index("photo")
    assert table["flags"].str.contains("cut_by_edge").to_dict() == {"cut.png": True, "whole.png": False}
    assert table["flags"].to_dict() == measured["flags"].fillna("").to_dict()
    assert flags["by_flag"]["cut_by_edge"]["mae"] == pytest.approx(table["predicted_severity_pct"]["cut.png"])
    assert flags["flagged"]["photos"] + flags["unflagged"]["photos"] == 2


@pytest.mark.parametrize("has_leaf", [True, False])
def test_one_lesion_class_scores_against_named_diseases(tmp_path, has_leaf):
    data = write_set(tmp_path / "data", {"a": leaf_map(40, 3)})
    if not has_leaf:
        save(data / "masks/a.png", (leaf_map(40) == 2).astype(np.uint8))
        save(data / "classes.json", {"0": "unlabelled", "1": "rust"})
    save(tmp_path / "masks/a.png", leaf_map(20))
    save(tmp_path / "masks/classes.json", {"0": "background", "1": "leaf", "2": "lesion"})
    metrics = leafgauge.evaluate(data, predictions=tmp_path / "masks", out=tmp_path / "out").metrics
    assert (metrics["lesion_iou"], metrics["disease_accuracy"]) == (0.5, None)
    assert metrics["severity_mae"] == (pytest.approx(10) if has_leaf else None)


def test_a_canopy_model_scores_against_labelled_leaves_and_shows_its_caveat(colour_model, tmp_path):
    changes = {"kind": "canopy", "classes": {0: "unlabelled", 1: "early_blight", 2: "late_blight"}}
    model = with_config(colour_model, tmp_path / "model", caveat="Its masks are <model>-labelled.", **changes)
    data = write_set(tmp_path / "data", {"a": leaf_map(40), "b": leaf_map()})
    metrics = leafgauge.evaluate(data, model=model, out=tmp_path / "out").metrics
    assert metrics["lesion_iou"] > 0.85
    assert (metrics["severity_mae"], metrics["disease_accuracy"]) == (None, 1)
    assert "Its masks are &lt;model&gt;-labelled." in (tmp_path / "out/report.html").read_text(
        encoding="utf-8"
    )
