"""Training from a stranger's model, and into a folder that holds earlier work."""

import json
import shutil
from pathlib import Path

import pytest
from drawn_sets import write_drawn_set
from labelled_sets import CLASSES
from safetensors.torch import load_file, save_file

import leafgauge
from leafgauge import LeafgaugeError

RELEASED = Path(__file__).parents[1] / "kept_models" / "0.3.0-leaf"
QUICK = {"steps": 1, "settings": {"crop": 64, "batch_size": 2}, "say": len}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_drawn_set(tmp_path_factory.mktemp("data"), 6, size=64)


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    return leafgauge.train(data, tmp_path_factory.mktemp("trained"), start_from=RELEASED, **QUICK)


def test_a_released_model_can_be_fine_tuned(trained):
    assert trained.config.started_from.startswith("'0.3.0-leaf'")


@pytest.mark.parametrize("role", ["start_from", "teacher"])
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"encoder": "hf-hub:owner/repo"}, "no plain name"),
        ({"encoder": "hf_hub:owner/repo"}, "no plain name"),
        ({"encoder": "local-dir:.."}, "no plain name"),
        ({"encoder": ["resnet18"]}, "no plain name"),
        ({"width": 10**9}, "sound size"),
        ({"width": "1000000000"}, "sound size"),
        ({"width": 1}, "Bad setting width"),
    ],
)
def test_a_stranger_s_settings_name_no_place_and_no_absurd_size(
    data, tmp_path, monkeypatch, role, settings, message
):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    path = shutil.copytree(RELEASED, tmp_path / "model") / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"settings": settings}))
    with pytest.raises(LeafgaugeError, match=message):
        leafgauge.train(data, tmp_path / "new" / "out", **{role: path.parent}, **QUICK)
    assert not (tmp_path / "new").exists()


def test_a_network_far_larger_than_its_weights_is_not_built(data, tmp_path, monkeypatch):
    monkeypatch.setattr("leafgauge.training.untrusted_models._SPARE_PARAMETERS", 1e6)
    path = shutil.copytree(RELEASED, tmp_path / "model") / "config.json"
    path.write_text(path.read_text().replace('"width": 8', '"width": 8000'))
    with pytest.raises(LeafgaugeError, match="far larger network"):
        leafgauge.train(data, tmp_path / "out", start_from=path.parent, **QUICK)


def test_weights_for_fewer_classes_than_the_config_has_are_refused(data, tmp_path):
    path = shutil.copytree(RELEASED, tmp_path / "model") / "weights.safetensors"
    tensors = {name: one.clone() for name, one in load_file(RELEASED / path.name).items()}
    save_file({name: one[:1] if "diagnosis" in name else one for name, one in tensors.items()}, path)
    with pytest.raises(LeafgaugeError, match="fit"):
        leafgauge.train(data, tmp_path / "out", start_from=path.parent, **QUICK)


def test_a_class_name_that_no_model_may_have_is_refused_before_training(tmp_path):
    data = write_drawn_set(tmp_path / "data", 6, size=64, classes=CLASSES | {"2": "=1+1"})
    with pytest.raises(LeafgaugeError, match="spreadsheet formula"):
        leafgauge.train(data, tmp_path / "out", **QUICK)


@pytest.mark.parametrize(
    ("request_text", "message"),
    [
        ('{"format": 3}', "newer leafgauge"),
        ('{"form', "is damaged"),
    ],
)
def test_another_version_s_checkpoint_is_refused_and_kept(data, tmp_path, request_text, message):
    (tmp_path / "checkpoint.json").write_text(request_text)
    (tmp_path / "checkpoint.safetensors").write_text("hours of work")
    with pytest.raises(LeafgaugeError, match=message):
        leafgauge.train(data, tmp_path, **QUICK)
    assert (tmp_path / "checkpoint.safetensors").read_text() == "hours of work"


def test_pretraining_replaces_a_model_whole_or_not_at_all(data, trained, tmp_path, monkeypatch):
    folder = shutil.copytree(trained.folder, tmp_path / "model")
    (folder / "notes.txt").write_text("mine")
    weights = (folder / "weights.safetensors").read_bytes()
    options = {"steps": 1, "settings": {"preset": "tiny"}, "overwrite": True, "say": len}
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("leafgauge.training.pretrain.write_curves", lambda *_: 1 / 0)
        leafgauge.pretrain(data / "images", folder, **options)
    assert leafgauge.load_model(folder).hash == trained.hash
    assert (folder / "weights.safetensors").read_bytes() == weights
    leafgauge.pretrain(data / "images", folder, **options)
    names = {path.name for path in folder.glob("[!.]*")}
    assert names == {"config.json", "weights.safetensors", "history.csv", "curves.png", "notes.txt"}
