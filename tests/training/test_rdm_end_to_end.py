import json
import subprocess
import sys

import numpy as np
import pytest
from colour_graph import GREEN
from drawn_sets import write_drawn_set
from labelled_sets import save
from PIL import Image
from spotted_sets import spotted, write_spotted_set
from taught_photos import BLUE, save_swatch

import leafgauge
from leafgauge import LeafgaugeError

TINY = {"preset": "tiny", "batch_size": 8, "groups_per_step": 2, "drawn_tiles": 2, "name_diseases": True}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_spotted_set(tmp_path_factory.mktemp("spotted"))


def train(data, out, method="rdm", steps=2, **options):
    return leafgauge.train(data, out, method=method, steps=steps, say=lambda line: None, **options)


@pytest.fixture(scope="module")
def model(data, tmp_path_factory):
    settings = TINY | {
        "batch_size": 16,
        "classifier_rate": 1e-2,
        "segmenter_rate": 1e-2,
        "classifier_epochs": 4,
        "relight": 0,
    }
    return train(data, tmp_path_factory.mktemp("rdm") / "model", steps=80, settings=settings)


def test_a_tiny_rdm_learns_and_measures_without_torch(model, tmp_path):
    scenes = {
        "yellow": spotted(50, 1),
        "brown": spotted(51, 2),
        "healthy": spotted(52, 0),
        "small": spotted(53, 1, (50, 60)),
    }
    for name, scene in scenes.items():
        save(tmp_path / "photos" / f"{name}.png", scene.photo)
    script = "import sys, leafgauge; leafgauge.measure(sys.argv[1], model=sys.argv[2], out=sys.argv[3]); "
    script += "assert 'torch' not in sys.modules"
    subprocess.run(
        [sys.executable, "-c", script, tmp_path / "photos", model.folder, tmp_path / "out"], check=True
    )
    for name, scene in scenes.items():
        found = np.array(Image.open(tmp_path / "out/masks" / f"{name}.png.png"))
        assert np.count_nonzero(found != scene.class_map) <= 0.4 * np.count_nonzero(scene.class_map)


def test_evaluate_has_the_papers_figures(model, data, tmp_path):
    result = leafgauge.evaluate(data, model=model, out=tmp_path)
    metrics = json.loads((tmp_path / "metrics.json").read_bytes())
    assert [metrics["classifier"][key] for key in ("tp", "fp", "tn", "fn")] == [4, 0, 8, 0]
    assert metrics["lesion_f1_per_photo"] == pytest.approx(result.to_pandas()["lesion_f1"].mean())
    assert metrics["training_steps"] == 80 and metrics["training_minutes"] > 0 and metrics["gflops"] > 0
    assert "TP 4, FP 0, TN 8, FN 0" in str(result)
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("Tiles and their response maps") == 2
    halved = leafgauge.evaluate(data, model=model, zoom=0.5).metrics["classifier"]
    assert sum(halved[key] for key in ("tp", "fp", "tn", "fn")) == 4


def test_only_training_photos_give_tiles_and_an_interrupted_run_resumes_exactly(data, tmp_path):
    def interrupt(line):
        lines.append(line)
        if line.startswith(" 50%"):
            raise KeyboardInterrupt

    lines = []
    with pytest.raises(KeyboardInterrupt):
        leafgauge.train(data, tmp_path / "resumed", method="rdm", steps=4, settings=TINY, say=interrupt)
    assert any(line.startswith("Tiles: 12 diseased and 24 clear") for line in lines)  # of 6 photos, not 8
    resumed, whole = (train(data, tmp_path / name, steps=4, settings=TINY) for name in ("resumed", "whole"))
    assert resumed.hash == whole.hash


def test_diseases_that_share_tiles_are_all_called_lesion(model, tmp_path):
    data = write_spotted_set(tmp_path / "data", train=2, val=2)
    for path in data.glob("train/masks/*"):
        class_map = np.array(Image.open(path))
        class_map[::3] = (3 - class_map[::3]) % 3  # the other disease
        save(path, class_map)
    lines = []
    mixed = leafgauge.train(data, tmp_path / "model", start_from=model.folder, steps=1, say=lines.append)
    assert mixed.classes.diseases == ("lesion",)
    assert any("all are called lesion" in line for line in lines)
    assert any(line.startswith("Tiles: 4 diseased and 8 clear") for line in lines)
    metrics = leafgauge.evaluate(data, model=mixed).metrics
    assert metrics["lesion_f1"] == pytest.approx(mixed.config.accuracy["lesion_f1"])
    assert metrics["classifier"]["tp"] + metrics["classifier"]["fn"] == 4
    assert metrics["disease_accuracy"] is None


def test_training_goes_on_from_a_model(model, data, tmp_path):
    again = train(data, tmp_path, start_from=model.folder, steps=1)
    assert again.config.accuracy["lesion_f1"] == pytest.approx(model.config.accuracy["lesion_f1"], abs=0.1)


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("rdm", TINY | {"segmenter": "gconet", "classifier": "catboost", "augment": False}),
        ("rdm", TINY | {"segmenter": "gconet-plus", "classifier": "test_vit", "balance": False}),
        ("unet-apf", {"preset": "tiny"}),
        ("deeplabv3plus", {"encoder": "test_resnet", "pretrained": False, "crop": 64, "batch_size": 2}),
        ("segformer", {"pretrained": False, "crop": 64, "batch_size": 2}),
    ],
)
def test_every_other_network_exports_and_runs(data, tmp_path, method, settings):
    """`train` itself refuses a graph that differs from its network."""
    model = train(data, tmp_path, method, settings=settings)
    assert (model.config.kind, model.config.class_table.diseases) == ("canopy", ("yellow_rust", "brown_rust"))
    assert model.predict(spotted(9, shape=(70, 330)).photo).class_map.shape == (70, 330)


def test_a_unet_learns_leaves_where_they_are_labelled(tmp_path):
    settings = {
        "encoder": "test_resnet",
        "pretrained": False,
        "crop": 64,
        "batch_size": 4,
        "learning_rate": 1e-2,
    }
    model = train(
        write_drawn_set(tmp_path / "data", 6, size=64), tmp_path / "model", "unet", 30, settings=settings
    )
    assert model.config.kind == "leaf" and model.config.accuracy["leaf_iou"] > 0.6


@pytest.mark.parametrize(("method", "message"), [("rdm", "No 64 px tile"), ("unet-apf", "No 64 px patch")])
def test_lesions_too_small_for_any_tile_are_a_clear_message(tmp_path, method, message):
    data = write_spotted_set(tmp_path / "data", train=2, val=1)
    for path in data.glob("train/masks/*"):
        save(path, np.pad(np.ones((3, 3), np.uint8), ((0, 125), (0, 157))))
    with pytest.raises(LeafgaugeError, match=message):
        train(data, tmp_path / "model", method, settings={"preset": "tiny"})
    assert not (tmp_path / "model").exists()


def test_a_taught_rdm_is_evaluated_also_where_its_classifier_passes_every_tile_over(model, tmp_path):

    swatches = {"leaf": save_swatch(tmp_path / "a.png", BLUE), "spot": save_swatch(tmp_path / "b.png", GREEN)}
    for name in "ab":  # all green, with no spot
        save(tmp_path / f"green/images/{name}.png", np.full((224, 224, 3), GREEN, np.uint8))
        save(tmp_path / f"green/masks/{name}.png", np.uint8(np.arange(224)[:, None] < np.full(224, 60)))
    taught = leafgauge.teach(
        tmp_path / "green/images", tmp_path / "taught", start_from=model, swatches=swatches
    )
    metrics = leafgauge.evaluate(tmp_path / "green", model=taught, out=tmp_path / "scores").metrics
    assert metrics["classifier"]["tp"] + metrics["classifier"]["fp"] == 0
    assert metrics["lesion_iou"] == pytest.approx(60 / 224, abs=0.01)
