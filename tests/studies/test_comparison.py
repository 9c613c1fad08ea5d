import csv
import json
import subprocess
import sys

import pytest
from labelled_sets import save
from spotted_sets import spotted, write_spotted_set

from leafgauge import LeafgaugeError
from leafgauge.labels.dataset import read_dataset
from leafgauge.methods.rdm.stages import ClassifierStage
from leafgauge.studies import comparison
from leafgauge.studies.comparison import Comparison, chosen_rows
from leafgauge.studies.stage_runs import prepared
from leafgauge.training.run import started
from leafgauge.training.starting_point import method_settings


def test_the_two_grouping_rows_see_as_many_tiles_a_step():
    twelve, one = (
        method_settings("rdm", row.settings({"preset": "paper"})) for row in chosen_rows(["groups"])
    )
    assert [(each.group_size, each.drawn_tiles, each.groups_per_step) for each in (twelve, one)] == [
        (12, 12, 1),
        (1, 1, 12),
    ]
    assert twelve.across_photos and one.across_photos


def test_rows_run_apart_and_are_collected(tmp_path, monkeypatch):
    data, out = write_spotted_set(tmp_path / "data"), tmp_path / "study"
    command = [
        sys.executable,
        "-m",
        "leafgauge",
        "compare",
        data,
        "-o",
        out,
        "--preset",
        "tiny",
        "--steps",
        "2",
    ]
    apart = subprocess.Popen([*command, "--row", "rdm"])
    monkeypatch.setattr(comparison, "run_each", lambda calls, jobs: [call() for call in calls])  # is quicker
    study = Comparison(data, out, 10.0, 2, 0, {"preset": "tiny"})
    study.run(chosen_rows(["mobilenet-plain", "groups-of-12"]), 1, print)
    assert apart.wait() == 0
    written = (out / "rdm/figures.json").stat().st_mtime_ns
    tables = study.run(chosen_rows(["rdm"]), 1, print)
    assert (out / "rdm/figures.json").stat().st_mtime_ns == written
    assert "| ViT-B | not run |" in tables and tables.count("| 2 | random weights") == 3

    with (out / "comparison.csv").open(encoding="utf-8") as file:
        rows = {row["row"]: row for row in csv.DictReader(file)}
    tp, fp, tn, fn = (int(rows["mobilenet-plain"][key]) for key in ("tp", "fp", "tn", "fn"))
    assert (tp + fn, fp + tn) == (4, 8)
    assert (
        float(rows["rdm"]["lesion_f1"])
        == json.loads((out / "rdm/scores/metrics.json").read_bytes())["lesion_f1"]
    )
    assert 0 <= float(rows["groups-of-12"]["f1_in_groups_of_1"]) <= 1
    with pytest.raises(LeafgaugeError, match="other data or options"):
        Comparison(data, out, 5.0, 2, 0, {"preset": "tiny"}).run([], 1, print)


def test_a_bad_row_or_setting_is_refused_before_anything_trains(tmp_path):
    with pytest.raises(LeafgaugeError, match="no row 'yolo'"):
        chosen_rows(["yolo"])
    with pytest.raises(LeafgaugeError, match="no setting 'tiles'"):
        Comparison(tmp_path, tmp_path / "study", 1, None, 0, {"tiles": 5}).run([], 1, print)
    assert not (tmp_path / "study").exists()


def test_groups_that_could_not_be_scored_are_not_trained(tmp_path, monkeypatch):
    monkeypatch.setattr(comparison, "run_each", lambda calls, jobs: [call() for call in calls])
    data, said = write_spotted_set(tmp_path / "data", train=2, val=1), []
    save(data / "val/masks/2.png", spotted(2, disease=0).class_map)
    study = Comparison(data, tmp_path / "study", 1, 2, 0, {"preset": "tiny"})
    with pytest.raises(LeafgaugeError, match="No tile of the val photos is diseased"):
        study.run(chosen_rows(["groups"]), 1, said.append)
    assert not any("step" in line for line in said)


def test_weights_that_are_required_and_missing_are_one_line(tmp_path, monkeypatch):
    def offline(stage):
        raise RuntimeError("No connection.\nA page of advice.")

    monkeypatch.setattr(ClassifierStage, "load_published", offline)
    dataset = read_dataset(write_spotted_set(tmp_path / "data", train=2))
    refusal = pytest.raises(LeafgaugeError, match=r"^Could not download.*\(No connection.\)$")
    with started(tmp_path, (None, 1), 0, "cpu", print) as run, refusal:
        prepared(ClassifierStage, dataset, method_settings("rdm", {"preset": "tiny"}), run)


def test_a_photo_that_is_left_out_is_named(tmp_path):
    data, said = write_spotted_set(tmp_path / "data", train=2), []
    (data / "val/images/3.png").write_text("not a photo")
    Comparison(data, tmp_path / "study", 1, 2, 0, {}).run([], 1, said.append)
    assert any("3.png" in line for line in said)


@pytest.mark.parametrize(("named", "labels"), [(False, [1, 1, 1, 1]), (True, [1, 1, 2, 2])])
def test_a_stage_names_diseases_only_if_rdm_would(tmp_path, named, labels):
    dataset = read_dataset(write_spotted_set(tmp_path / "data", train=2))
    settings = method_settings("rdm", {"preset": "tiny", "name_diseases": named})
    with started(tmp_path, (None, 1), 0, "cpu", print) as run:
        assert prepared(ClassifierStage, dataset, settings, run)[3].lesion["label"].tolist() == labels


def test_a_study_reads_renamed_classes_and_keeps_to_them(tmp_path):
    data, out = write_spotted_set(tmp_path / "data", train=2), tmp_path / "study"
    old = read_dataset(data).classes.diseases[0]
    Comparison(data, out, 1, 2, 0, {}, {old: "Rost"}).run([], 1, print)
    assert "'Rost'" in json.loads((out / "comparison.json").read_bytes())["data"]
    (out / "rdm").mkdir()
    with pytest.raises(LeafgaugeError, match="other data or options"):
        Comparison(data, out, 1, 2, 0, {}).run([], 1, print)
