import shutil

import numpy as np
import pytest
from drawn_sets import write_drawn_set
from labelled_sets import COLOURS, leaf_map, save, write_set
from PIL import Image

import leafgauge
from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.evaluation.trained_on import TrainedOn
from leafgauge.labels.dataset import read_dataset
from leafgauge.labels.sample import Sample
from leafgauge.methods.swift.canopy_batches import CanopyBatches
from leafgauge.methods.swift.leaf_batches import SwiftBatches
from leafgauge.methods.swift.method import Swift
from leafgauge.methods.swift.settings import SwiftSettings
from leafgauge.training.data.disk_samples import DiskSamples
from leafgauge.training.data.preparation import load_training_data
from leafgauge.training.data.working_scale import Framing


@pytest.mark.parametrize("kind", ["leaf", "canopy"])
def test_swift_gives_unmarked_pixels_no_weight(tmp_path, kind):
    class_map = leaf_map(10)
    class_map[50:100, 30:110] = 3  # only the nearest class, which must never be learned
    store = DiskSamples(tmp_path)
    store.append(Framing(96 * 128).applied(Sample(COLOURS[class_map], class_map, unmarked=class_map == 3)))
    settings, rng = SwiftSettings(crop=96, batch_size=8), np.random.default_rng(0)
    classes = Classes(("background", "leaf", "rust", "scab"))
    make = SwiftBatches(store, classes, settings) if kind == "leaf" else CanopyBatches(store, settings)
    for batch in (make(rng) for _ in range(3)):
        assert batch["class_maps"].unique().tolist() == [0, 1, 2]
        unweighted = batch["weights"][:, 0] == 0
        assert 0.02 < unweighted.float().mean() < 0.6
        assert not batch["weights"][:, 1][unweighted].any()


def test_only_swift_trains_on_masks_with_unmarked_areas(tmp_path):
    maps = {name: leaf_map(rows) for name, rows in zip("abc", (10, 20, 30), strict=True)}
    data = write_set(tmp_path / "data", maps, ["background", "Blatt", "rust"])
    for name, class_map in maps.items():
        class_map[70:] = 255
        save(data / f"masks/{name}.png", class_map)
    options = {"classes": {"Blatt": "leaf"}, "steps": 2, "say": lambda _: None}
    with pytest.raises(LeafgaugeError, match="only the swift method"):
        leafgauge.train(data, tmp_path / "other", method="unet-apf", **options)
    model = leafgauge.train(data, tmp_path / "model", settings={"batch_size": 2, "crop": 64}, **options)
    assert model.classes.names == ("background", "leaf", "rust")
    assert TrainedOn.read(model.folder).looks


def test_strokes_set_no_leaf_width_threshold_or_severity(tmp_path):
    """The reference is the same photos with their whole masks."""
    whole = write_drawn_set(tmp_path / "whole", 6, size=192)
    stroked = shutil.copytree(whole, tmp_path / "stroked")
    for path in stroked.rglob("masks/*.png"):
        marks = np.array(Image.open(path))
        marks[np.arange(len(marks)) % 24 > 2] = 255
        marks[4:][marks[4:] == 0] = 255
        save(path, marks)
    taught = leafgauge.teach(stroked, tmp_path / "taught", say=lambda _: None)
    said = []
    options = {"steps": 2, "settings": {"batch_size": 2, "crop": 64}, "say": said.append}
    config = leafgauge.train(stroked, tmp_path / "model", start_from=taught.folder, **options).config
    photos = read_dataset(whole).split(0)
    wanted = load_training_data(photos, Swift, SwiftSettings(), "leaf", tmp_path).scale
    assert config.scale.leaf_width_px[1] == pytest.approx(wanted.leaf_width_px[1], rel=0.1)
    assert (config.thresholds.min_severity_pct, config.thresholds.one_disease_per_leaf) == (0, False)
    assert config.accuracy["severity_mae"] is None
    assert config.accuracy_line.endswith("(on marked pixels only)")
    assert "only marked pixels were scored" in (tmp_path / "model/README.md").read_text()
    assert any("What it was taught is not kept" in line for line in said)

    for path in stroked.rglob("masks/*.png"):
        marks = np.array(Image.open(path))
        save(path, np.where(marks, marks, np.uint8(255)))
    with pytest.raises(LeafgaugeError, match="none is of 'background'"):
        leafgauge.train(stroked, tmp_path / "other", **options)
