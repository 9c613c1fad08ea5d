import json
import shutil
import subprocess
import sys

import pytest

import leafgauge
from leafgauge import LeafgaugeError


@pytest.fixture
def copy(colour_model, tmp_path):
    return shutil.copytree(colour_model, tmp_path / "copy")


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_an_unknown_model_lists_the_known_ones():
    with pytest.raises(LeafgaugeError, match=r"Unknown model 'tomatoe'.*coffee, general, potato"):
        leafgauge.load_model("tomatoe")


def test_a_bundled_name_is_read_in_any_letter_case():
    assert leafgauge.load_model("Potato").classes.diseases == ("early_blight", "late_blight")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "config.json").unlink(), "no config.json"),
        (lambda folder: (folder / "config.json").write_text("{"), "not a leafgauge model's config"),
        (lambda folder: (folder / "model.onnx").unlink(), "no model.onnx"),
        (lambda folder: (folder / "model.onnx").write_bytes(b"\x08half"), "is damaged"),
        (lambda folder: edit_config(folder, format=3), "newer leafgauge"),
        (lambda folder: edit_config(folder, thresholds={"lesion": 7}), "thresholds: lesion"),
        (lambda folder: edit_config(folder, kind="pretrained"), "only pre-trained"),
    ],
)
def test_a_damaged_folder_gets_one_line(copy, damage, message):
    damage(copy)
    with pytest.raises(LeafgaugeError, match=message) as raised:
        leafgauge.load_model(copy)
    assert "\n" not in str(raised.value)


def test_the_hash_follows_what_changes_results_and_nothing_else(colour_model, copy):
    edit_config(copy, crop="bean")
    assert leafgauge.load_model(copy).hash == leafgauge.load_model(colour_model).hash
    edit_config(copy, thresholds={"lesion": 0.3})
    assert leafgauge.load_model(copy).hash != leafgauge.load_model(colour_model).hash


def test_measuring_loads_no_torch_and_switches_telemetry_off():
    program = (
        "import os, sys; os.environ.pop('ORT_DISABLE_TELEMETRY', None); import leafgauge, numpy;"
        "leafgauge.measure(numpy.zeros((64, 64, 3), 'uint8'), 'tomato');"
        "print('torch' in sys.modules, os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["False", "1"]


def test_a_folder_with_a_bundled_name_is_never_passed_over(colour_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tomato").mkdir()  # photos, say
    shutil.copytree(colour_model, tmp_path / "potato")
    assert leafgauge.load_model("tomato").config.method == "swift"
    assert leafgauge.load_model("./potato").config.method == "colours"
    with pytest.raises(LeafgaugeError, match=r"Write \./potato"):
        leafgauge.load_model("potato")
