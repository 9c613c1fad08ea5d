import csv
import json
import subprocess
import sys

import numpy as np
import pytest
from labelled_sets import CLASSES, COLOURS, leaf_map, save, write_set

import leafgauge
from leafgauge import LeafgaugeError

MAPS = {"a": leaf_map(), "b": leaf_map(12), "c": leaf_map(60, 3)}


@pytest.fixture
def data(tmp_path):
    write_set(tmp_path / "data/train", {"never scored": leaf_map(2)})
    write_set(tmp_path / "data/val", MAPS)
    return tmp_path / "data"


def run(*arguments):
    command = [sys.executable, "-m", "leafgauge", "evaluate", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_command(data, colour_model, tmp_path):
    done = run(data, "--model", colour_model, "-o", tmp_path / "out")
    assert (done.returncode, done.stderr) == (0, "")
    metrics = json.loads((tmp_path / "out/metrics.json").read_text(encoding="utf-8"))
    assert (metrics["photos"], metrics["disease_accuracy"], metrics["grade_mean_accuracy"]) == (3, 1, 1)
    assert metrics["mask_ap50"] == pytest.approx(1)
    assert min(metrics["lesion_iou"], metrics["leaf_iou"], metrics["severity_ccc"]) > 0.9
    with (tmp_path / "out/scores.csv").open(encoding="utf-8") as file:
        assert [row["labelled_severity_pct"] for row in csv.DictReader(file)] == ["0.000", "6.000", "30.000"]


def test_command_names_a_mask_that_does_not_fit_and_scores_the_rest(data, colour_model, tmp_path):
    save(data / "val/masks/c.png", np.zeros((5, 6), np.uint8))
    done = run(data, "--model", colour_model, "-o", tmp_path / "out")
    assert done.returncode == 1
    assert "6 x 5 px" in done.stdout
    metrics = json.loads((tmp_path / "out/metrics.json").read_bytes())
    assert (metrics["photos"], metrics["refused_photos"]) == (2, 1)


@pytest.mark.parametrize("measured", ["val/images", "."])
def test_it_scores_what_measure_saves(data, colour_model, tmp_path, measured):
    save(data / "val/images/a.png", COLOURS[0 * leaf_map()])  # no leaf will be found
    leafgauge.measure(data / measured, model=colour_model, out=tmp_path / "results")
    direct = leafgauge.evaluate(data, model=colour_model)
    assert leafgauge.evaluate(data, predictions=tmp_path / "results").photos == direct.photos
    assert direct.metrics["grade_accuracy"] == pytest.approx(2 / 3)
    assert direct.to_pandas()["predicted_disease"].tolist() == ["no leaf", "early_blight", "late_blight"]
    assert "No leaf was found in 1 of 3" in str(direct)


def test_a_model_for_other_classes(colour_model, tmp_path):
    write_set(tmp_path, {"b": leaf_map(40)})
    save(tmp_path / "masks/b.png", (leaf_map(40) == 2).astype(np.uint8))
    save(tmp_path / "classes.json", {"0": "unlabelled", "1": "rust"})
    metrics = leafgauge.evaluate(tmp_path, model=colour_model, out=tmp_path / "out").metrics
    assert metrics["lesion_iou"] > 0.9
    missing = {key for key, value in metrics.items() if value is None} - {"grade_confusion"}
    assert {"severity_ccc", "disease_accuracy", "mask_ap"} <= missing == metrics["missing"].keys()


def test_names_stay_text(tmp_path):
    data = write_set(tmp_path / "data", {"=1+1 & $x^$": leaf_map(10)}, CLASSES | {"2": "<script>rust"})
    save(tmp_path / "masks/=1+1 & $x^$.png", leaf_map(5))
    leafgauge.evaluate(data, predictions=tmp_path / "masks", out=tmp_path / "out")
    report = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "<script>" not in report
    assert "=1+1 &amp; $x^$.png" in report
    assert report.count("data:image/jpeg") == 2
    assert "\n'=1+1" in (tmp_path / "out/scores.csv").read_text(encoding="utf-8")


def test_it_overwrites_only_its_own_files(data, tmp_path):
    theirs = save(tmp_path / "out/metrics.json", "mine")
    with pytest.raises(LeafgaugeError, match="not written by this command"):
        leafgauge.evaluate(data, predictions=data / "val/masks", out=tmp_path / "out")
    assert theirs.read_text() == '"mine"'


def test_its_own_ground_truth_is_never_taken_for_labels(data):
    for _ in range(2):
        result = leafgauge.evaluate(data, predictions=data / "val/masks", out=data / "val")
        assert result.metrics["instance_source"] == "connected regions of the masks"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"predictions": "p", "zoom": 0.5}, "--zoom applies only to a model"),
        ({"model": "m", "predictions": "p"}, "either --model or --predictions"),
        ({"model": "m", "min_score": 0.3}, "only to COCO results"),
        ({"model": "m", "severe_at": float("nan")}, "percentage"),
        ({"predictions": "nowhere"}, "does not exist"),
    ],
)
def test_bad_options(data, options, words):
    with pytest.raises(LeafgaugeError, match=words):
        leafgauge.evaluate(data, **options)


def test_transparent_pixels_count_no_more_than_in_measure(colour_model, tmp_path):
    data, class_map = write_set(tmp_path / "data", {"a": leaf_map(10)}), leaf_map(10)
    alpha = np.full(class_map.shape, 255, np.uint8)
    alpha[80, 40:100:2] = 0  # too fine for the network to see
    save(data / "images/a.png", np.dstack([COLOURS[class_map], alpha]))
    leafgauge.measure(data / "images", model=colour_model, out=tmp_path / "results")
    saved = leafgauge.evaluate(data, predictions=tmp_path / "results")
    assert leafgauge.evaluate(data, model=colour_model).photos == saved.photos
