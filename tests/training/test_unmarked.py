import numpy as np
import pytest
from labelled_sets import COLOURS, leaf_map, save, write_set

import leafgauge
from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.evaluation.trained_on import TrainedOn
from leafgauge.labels.sample import Sample
from leafgauge.methods.swift.canopy_batches import CanopyBatches
from leafgauge.methods.swift.leaf_batches import SwiftBatches
from leafgauge.methods.swift.settings import SwiftSettings
from leafgauge.training.data.disk_samples import DiskSamples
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
