import csv
import json
import os
import subprocess
import sys
from functools import partial

import pandas
import pytest
from drawn_sets import write_drawn_set
from matplotlib.figure import Figure

from leafgauge import LeafgaugeError
from leafgauge.studies import ablation_report
from leafgauge.studies.ablation import Ablation
from leafgauge.studies.ablation_rows import PRETRAINING, ROWS, SWITCHES
from leafgauge.studies.running import run_each
from leafgauge.training.starting_point import method_settings


@pytest.fixture
def data(tmp_path):
    for seed, split in enumerate(("train", "val")):
        write_drawn_set(tmp_path / "data" / split, 3, size=64, seed=seed)
    return tmp_path / "data"


def test_each_row_adds_one_part():
    parts = [[row.pretrained, *(row.settings({})[name] for name in SWITCHES)] for row in ROWS[:6]]
    assert [sum(row) for row in parts] == [0, 1, 2, 3, 4, 5]
    assert ROWS[-1].settings({"preset": "paper"})["start"] == "imagenet"


def test_no_row_has_a_prior_that_bypasses_the_transformer():
    for row in ROWS[:6]:
        settings = method_settings(row.method, row.settings({}))
        assert not (settings.box_prior or settings.pixel_prior or settings.disease_prior)


def test_the_plot_has_the_blind_loss_and_the_ap_of_every_addition(monkeypatch):
    names = ["step", "loss", "loss_held_out", "loss_blind", "box_ap", "mask_ap"]
    monkeypatch.setattr(ablation_report, "history_of", lambda *_: pandas.DataFrame(1, [0], names))
    ablation_report._draw(None, figure := Figure())
    loss, box, mask = ([line.get_label() for line in axes.lines] for axes in figure.axes)
    assert "blind predictor" in loss and box == mask == [row.label for row in ROWS[:6]]


def test_one_command_trains_every_row_and_tabulates_its_scores(data, tmp_path):
    out = tmp_path / "study"
    command = [
        sys.executable,
        "-m",
        "leafgauge",
        "ablate",
        data,
        "--unlabelled",
        data / "train/images",
        "-o",
        out,
    ]
    command += ["--preset", "tiny", "--set", "pretrained=false", "--steps", "2", "--jobs", "2"]
    assert "| + multi-scale | 2 / " in subprocess.check_output(command, text=True)
    with (out / "ablation.csv").open(encoding="utf-8") as file:
        table = {row["row"]: row for row in csv.DictReader(file)}
    assert list(table) == [row.folder for row in ROWS]
    for folder, row in table.items():
        assert (
            float(row["mask_ap"]) == json.loads((out / folder / "scores/metrics.json").read_text())["mask_ap"]
        )
    for row in ROWS[:6]:
        history = pandas.read_csv(out / row.folder / "history.csv").dropna(subset="box_ap")
        assert history.dropna(subset="kept").box_ap.item() == history.box_ap.max()
        started_from = json.loads((out / row.folder / "config.json").read_bytes())["started_from"]
        assert (PRETRAINING in started_from) == row.pretrained
    parameters = [int(row["parameters"]) for row in table.values()]
    assert parameters[0] == parameters[2] < parameters[3] < parameters[4] < parameters[5]

    write_drawn_set(data / "val", 4, size=64, seed=7)
    again = subprocess.run(command, capture_output=True, text=True)
    assert again.returncode == 2
    assert "other data or options" in again.stderr


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"smca": False}, "sets smca itself"),
        ({"querys": 5}, "no setting 'querys'"),
        ({"queries": 1, "patches": 1}, "can't hold 3 classes"),
    ],
)
def test_a_bad_setting_is_refused_before_any_row_trains(data, tmp_path, settings, message):
    with pytest.raises(LeafgaugeError, match=message):
        Ablation(data, (data,), tmp_path / "study", 1, 1, None, 0, settings).run(1, print)
    assert not (tmp_path / "study").exists()


def test_a_study_is_not_written_among_the_photos(data):
    with pytest.raises(LeafgaugeError, match="among the labelled files"):
        Ablation(data, (data,), data / "train/images/study", 1, 1, None, 0, {}).run(1, print)
    assert not (data / "train/images/study").exists()


def test_a_killed_row_is_one_clear_line():
    with pytest.raises(LeafgaugeError, match="process was killed"):
        run_each([partial(os._exit, 9)], 1)
