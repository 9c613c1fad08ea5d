import json

import numpy as np
import pytest
import torch
from spotted_sets import RUSTS, spotted, write_spotted_set

from leafgauge.methods.rdm.classifier import NetworkClassifier
from leafgauge.methods.rdm.tiles import TileSet, originals
from leafgauge.studies import comparison
from leafgauge.studies.comparison import Comparison
from leafgauge.studies.comparison_rows import Row
from leafgauge.training.hardware import Hardware
from leafgauge.training.linear_probe import FeatureCache, fit_head


def sampled(augment):
    tiles = TileSet([spotted(seed) for seed in range(4)], RUSTS, 64, augment=augment)
    return tiles.sample(6, np.random.default_rng(0))


def test_a_sample_has_the_same_tiles_with_and_without_their_variants():
    varied, plain = sampled(True), sampled(False)
    assert (len(plain.lesion), len(plain.clear), len(varied.clear)) == (3, 3, 21)
    assert originals(varied.lesion).tolist() == plain.lesion.tolist()
    assert originals(varied.clear).tolist() == plain.clear.tolist()


def test_cached_features_are_each_tiles_own_and_are_computed_once(tmp_path):
    network, hardware = NetworkClassifier("test_resnet", 64, 2).eval(), Hardware(torch.device("cpu"), False)
    cache, varied, plain = FeatureCache(network, "first", tmp_path, hardware), sampled(True), sampled(False)
    wanted = np.concatenate([varied.clear[[9, 2, 9]], varied.lesion[::-1]])
    direct = network.features(torch.from_numpy(np.stack([varied.pixels(tile) for tile in wanted])))
    assert torch.allclose(cache.of(varied, wanted), direct, atol=1e-4)
    passes = []
    network.backbone.register_forward_hook(lambda *_: passes.append(1))
    cache.of(plain, plain.lesion)
    assert not passes
    FeatureCache(network, "other weights", tmp_path, hardware).of(plain, plain.lesion)
    assert passes


def test_a_head_learns_the_same_whatever_the_features_scale():
    features = torch.randn(200, 5, generator=torch.Generator().manual_seed(0))
    features[:, 4] = 0
    labels = (features[:, 0] > 0).long().numpy()
    usual, tiny = (fit_head(k * features[:150], labels[:150], 2)[0](k * features[150:]) for k in (1, 1e-12))
    assert (usual.argmax(1) == labels[150:]).mean() > 0.9
    assert tiny == pytest.approx(usual, abs=0.01)


def test_a_frozen_row_scores_every_validation_tile(tmp_path, monkeypatch):
    monkeypatch.setattr(comparison, "run_each", lambda calls, jobs: [call() for call in calls])
    data, out = write_spotted_set(tmp_path / "data"), tmp_path / "study"
    row = Row("classifiers", "tiny", "mobilenet")
    Comparison(data, out, 1, None, 0, {"preset": "tiny"}, frozen_tiles=20).run([row], 1, print)
    figures = json.loads((out / "mobilenet/figures.json").read_bytes())
    assert [figures[key] for key in ("tp", "fp", "tn", "fn")] == [4, 0, 8, 0]
    assert any((out / "features").iterdir())
