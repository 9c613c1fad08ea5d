"""From labelled photos, through export, to measuring."""

import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from drawn_sets import write_drawn_set
from labelled_sets import leaf_map, save, write_set
from safetensors.torch import load_file

import leafgauge
from leafgauge import LeafgaugeError
from leafgauge.labels.dataset import read_dataset
from leafgauge.methods.swift.method import Swift
from leafgauge.methods.swift.settings import SwiftSettings
from leafgauge.training.export.onnx_graphs import export_graphs
from leafgauge.training.hardware import Hardware

SMALL = {"crop": 96, "batch_size": 4}


def quiet(line):
    pass


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    return write_drawn_set(tmp_path_factory.mktemp("drawn"), 30)


@pytest.fixture(scope="module")
def swift(drawn, tmp_path_factory):
    return leafgauge.train(drawn, tmp_path_factory.mktemp("swift"), steps=120, settings=SMALL, say=quiet)


def test_swift_splits_by_itself_and_learns_leaves_it_has_not_seen(swift, tmp_path):
    metrics = leafgauge.evaluate(write_drawn_set(tmp_path, 12, seed=9), model=swift.folder).metrics
    assert metrics["leaf_iou"] > 0.9
    assert metrics["lesion_iou"] > 0.65
    assert metrics["disease_accuracy"] > 0.8


def test_the_model_folder_is_whole_and_holds_no_checkpoint(swift):
    names = {path.name for path in swift.folder.iterdir() if not path.name.startswith(".")}
    assert names == {
        "config.json",
        "model.onnx",
        "weights.safetensors",
        "README.md",
        "trained_on.txt",
        "trained_on_looks.txt",
        "history.csv",
        "curves.png",
        "labels.jpg",
    }
    assert (
        f"| lesion IoU | {swift.config.accuracy['lesion_iou']:.3f} |"
        in (swift.folder / "README.md").read_text()
    )


def test_a_model_is_not_replaced_unasked(swift, drawn):
    before = (swift.folder / "model.onnx").read_bytes()
    with pytest.raises(LeafgaugeError, match="already holds a model"):
        leafgauge.train(drawn, swift.folder, steps=1, say=quiet)
    assert (swift.folder / "model.onnx").read_bytes() == before


def test_a_user_s_file_is_never_replaced(drawn, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(LeafgaugeError, match="was not written by this command"):
        leafgauge.train(drawn, tmp_path, steps=1, overwrite=True, say=quiet)
    assert (tmp_path / "README.md").read_text() == "mine"


def test_fine_tuning_to_other_classes_keeps_the_outputs_known_by_name(tmp_path):
    classes = {"0": "background", "1": "Leaf", "2": "rust", "3": "early_blight"}
    data = write_drawn_set(tmp_path / "data", 6, classes=classes)
    settings = SMALL | {"learning_rate": 1e-9}
    model = leafgauge.train(
        data, tmp_path / "out", start_from="potato", steps=1, settings=settings, say=quiet
    )
    assert model.classes.names == ("background", "leaf", "rust", "early_blight")
    old, new = (
        load_file(each.folder / "weights.safetensors") for each in (leafgauge.load_model("potato"), model)
    )
    key = "network.diagnosis32.weight"
    torch.testing.assert_close(new[key][[0, 2]], old[key][[0, 1]])


def test_labels_without_leaves_give_cover_and_no_severity(tmp_path):
    classes = {"0": "unlabelled", "1": "lesion"}
    data = write_drawn_set(
        tmp_path / "data", 10, classes=classes, relabel=(0, 0, 1, 1), diseases=["late_blight"]
    )
    model = leafgauge.train(data, tmp_path / "out", steps=30, settings=SMALL, teacher="tomato", say=quiet)
    assert model.config.accuracy["lesion_iou"] > 0.6
    row = leafgauge.measure(data / "images" / "0.png", model)[0]
    assert (row.status, row.disease, row.severity_pct, row.grade) == ("ok", "lesion", None, None)


def test_the_command_resumes_after_a_kill(drawn, tmp_path):
    command = [
        sys.executable,
        "-m",
        "leafgauge",
        "train",
        drawn,
        "-o",
        tmp_path,
        "--set",
        "crop=64",
        "--steps",
    ]
    with subprocess.Popen([*command, "24"], stdout=subprocess.DEVNULL) as first:
        while not (tmp_path / "checkpoint.safetensors").exists():
            assert first.poll() is None
            time.sleep(0.02)
        first.kill()
    with pytest.raises(LeafgaugeError, match="unfinished run with other budget"):
        leafgauge.train(drawn, tmp_path, steps=25, settings={"crop": 64}, say=quiet)
    assert "Resuming from step" in subprocess.check_output([*command, "24"], text=True)
    assert "24 steps" in (tmp_path / "README.md").read_text()


def test_a_graph_that_disagrees_with_its_network_is_not_saved(swift, tmp_path):
    class FrozenSize(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.gain = torch.nn.Parameter(torch.ones(1))

        def forward(self, photo):
            planes = photo[0].permute(2, 0, 1) * self.gain + (5 if photo.shape[2] == 64 else -5)
            return planes[:2], planes.softmax(0)

    method = Swift(swift.classes, SwiftSettings())
    method.graph = FrozenSize
    with pytest.raises(LeafgaugeError, match="differs from the trained network"):
        export_graphs(method, swift.config, [np.zeros((64, 64, 3), np.uint8)], tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "yolo"}, "The methods are swift, ds-detr"),
        ({"settings": {"smca": True}}, "no setting 'smca'"),
        ({"settings": {"crop": 100}}, "Bad setting crop"),
        ({"settings": {"encoder": "nonesuch"}}, "can't use the encoder"),
        ({"method": "ds-detr", "start_from": "tomato"}, "is for --method swift"),
        ({"start_from": "tomato", "settings": {"width": 16}}, "don't fit this network"),
        ({"start_from": "nonesuch"}, "Unknown model"),
        ({"init": "nonesuch.pt"}, "is not a file"),
        ({"device": "tpu"}, "Give cpu or cuda"),
        ({"seed": -1}, "--seed must be"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(drawn, tmp_path, options, message):
    with pytest.raises(LeafgaugeError, match=message):
        leafgauge.train(drawn, tmp_path / "out", steps=1, say=quiet, **options)
    assert not (tmp_path / "out").exists()


def test_labels_that_can_teach_nothing_are_refused(drawn, tmp_path):
    healthy = write_set(tmp_path / "healthy", {str(n): np.roll(leaf_map(), n) for n in range(6)})
    with pytest.raises(LeafgaugeError, match="No training mask marks a lesion"):
        leafgauge.train(healthy, tmp_path / "out", steps=1, say=quiet)
    spots = write_drawn_set(tmp_path / "spots", 6, relabel=(0, 0, 2, 3))
    with pytest.raises(LeafgaugeError, match="no training mask marks one"):
        leafgauge.train(spots, tmp_path / "out", steps=1, say=quiet)
    leafless = shutil.copytree(drawn, tmp_path / "leafless")
    save(leafless / "classes.json", {"0": "unlabelled", "1": "a", "2": "b", "3": "c"})
    with pytest.raises(LeafgaugeError, match="needs a 'leaf' class"):
        leafgauge.train(leafless, tmp_path / "out", method="ds-detr", steps=1, say=quiet)


def test_evaluate_says_when_it_scores_training_photos(swift, drawn):
    result = leafgauge.evaluate(drawn, model=swift)
    assert result.metrics["trained_on_photos"] == len(read_dataset(drawn).split(0)[0])
    assert "overstate" in str(result)


def test_a_model_outlives_a_failed_attempt_to_replace_it(swift, drawn, tmp_path, monkeypatch):
    folder = shutil.copytree(swift.folder, tmp_path / "model")
    again = {"start_from": folder, "steps": 1, "settings": SMALL, "overwrite": True, "say": quiet}
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("leafgauge.training.export.model_folder.card_text", lambda *_: 1 / 0)
        leafgauge.train(drawn, folder, **again)
    assert leafgauge.load_model(folder).hash == swift.hash
    assert leafgauge.train(drawn, folder, **again).hash != swift.hash


def test_a_model_is_not_written_among_the_photos(drawn):
    with pytest.raises(LeafgaugeError, match="among the labelled files"):
        leafgauge.train(drawn, drawn / "images" / "model", steps=1, say=quiet)


def test_swift_trains_in_bf16_too(drawn, tmp_path, monkeypatch):
    monkeypatch.setattr(Hardware, "best", lambda *_: Hardware(torch.device("cpu"), bf16=True))
    model = leafgauge.train(drawn, tmp_path, steps=2, settings=SMALL, teacher="tomato", say=quiet)
    assert "bf16" in (tmp_path / "README.md").read_text()
    assert model.config.accuracy["leaf_iou"] > 0.85


def test_the_default_start_ignores_a_model_folder_named_tomato(swift, tmp_path, monkeypatch):
    shutil.copytree(swift.folder, tmp_path / "tomato")
    monkeypatch.chdir(tmp_path)
    assert Swift(swift.classes, SwiftSettings()).load_published(None).startswith("the bundled 'tomato'")
