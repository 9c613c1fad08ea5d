import csv
import json
import os
import subprocess
import sys
from functools import partial

import pytest
from drawn_sets import write_drawn_set

from leafgauge import LeafgaugeError
from leafgauge.studies.ablation import Ablation
from leafgauge.studies.ablation_rows import ROWS, SWITCHES
from leafgauge.studies.running import run_each


@pytest.fixture
def data(tmp_path):
    for seed, split in enumerate(("train", "val")):
        write_drawn_set(tmp_path / "data" / split, 3, size=64, seed=seed)
    return tmp_path / "data"


def test_each_row_adds_one_part():
    parts = [[row.pretrained, *(row.settings({})[name] for name in SWITCHES)] for row in ROWS[:6]]
    assert [sum(row) for row in parts] == [0, 1, 2, 3, 4, 5]
    assert ROWS[-1].settings({"preset": "paper"})["start"] == "imagenet"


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
    parameters = [int(row["parameters"]) for row in table.values()]
    assert parameters[0] == parameters[2] < parameters[3] < parameters[4] < parameters[5]

    write_drawn_set(data / "val", 4, size=64, seed=7)
    again = subprocess.run(command, capture_output=True, text=True)
    assert again.returncode == 2
    assert "other data or options" in again.stderr


def test_a_bad_setting_is_refused_before_any_row_trains(data, tmp_path):
    for settings, message in (({"smca": False}, "sets smca itself"), ({"querys": 5}, "no setting 'querys'")):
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
