"""Each of these fails if its part of DS-DETR is idle."""

import numpy as np
import pytest
import torch
from instance_helpers import CLASSES, PLAIN, drawn_leaf, noise_photos, shaken, tiny, train_for

from leafgauge.methods.ds_detr.activity import activity
from leafgauge.methods.ds_detr.method import DsDetr
from leafgauge.methods.ds_detr.presets import DsDetrSettings
from leafgauge.training import cached_detr

LEAVES = [drawn_leaf(seed, 128, 128) for seed in range(2)]


def activity_of(method):
    detector = method.network.detector
    return activity(detector, lambda: detector(torch.from_numpy(LEAVES[0].photo)[None]))


@torch.no_grad()
def test_from_nothing_the_reference_points_start_apart():
    detector = tiny(DsDetr, neutral_start=False, queries=100).network.detector
    points = detector.decoder.smca(detector.decoder.layers[0].summary(detector.queries)).sigmoid()
    assert points.std(0).min() > 0.08


@torch.no_grad()
def test_a_query_attends_around_its_anchor():
    detector = tiny(DsDetr).network.detector
    detector.decoder.smca.anchors[:2] = torch.tensor([[0.125, 0.75], [0.75, 0.25]]).logit()
    priors = []
    detector.decoder.layers[-1].smca.register_forward_hook(lambda *call: priors.append(call[-1]))
    detector(noise_photos(1, 256, 256))
    assert priors[0][0, :, :2].argmax(-1).tolist() == [[6 * 8 + 1, 2 * 8 + 6]] * 4


@torch.no_grad()
def test_a_new_smca_starts_on_the_boxes_that_the_queries_had_without_it():
    old, new = tiny(DsDetr, **PLAIN).eval(), tiny(DsDetr).eval()
    old.network.detector.box_head.last.bias[:2] = torch.tensor([1.5, -1.5])
    old.network.detector.box_head.last.weight.mul_(10)
    new.load_trained(old.state_dict(), old.classes)
    new.prepare(LEAVES)
    centres = old.network.detector(torch.from_numpy(LEAVES[0].photo)[None]).boxes[-1, 0, :, :2]
    anchors = new.network.detector.decoder.smca.anchors.sigmoid()
    assert (anchors - centres).abs().max() < 0.05 < (centres - centres.mean(0)).abs().max()


def test_a_trained_smca_keeps_its_anchors_with_more_queries():
    old, new = tiny(DsDetr), tiny(DsDetr, queries=12)
    anchors = old.network.detector.decoder.smca.anchors.normal_()
    new.load_trained(old.state_dict(), old.classes)
    new.prepare(LEAVES)
    assert torch.equal(new.network.detector.decoder.smca.anchors, torch.cat([anchors, anchors[:2]]))


def test_an_smca_model_without_anchors_keeps_its_boxes():
    old, new = shaken(tiny(DsDetr)), tiny(DsDetr).eval()
    new.load_trained({name: t for name, t in old.state_dict().items() if "anchors" not in name}, old.classes)
    new.prepare(LEAVES)
    photos = noise_photos(1, 64, 64)
    assert torch.equal(new.network.detector(photos).boxes, old.network.detector(photos).boxes)


def test_training_moves_the_gaussians_and_makes_irpe_matter():
    method = tiny(DsDetr, batch_size=2).eval()
    before, after = activity_of(method), activity_of(train_for(method, LEAVES, 20))
    assert (before["smca_width_cells"], before["irpe_spread"]) == (2, 0)
    assert after["smca_width_cells"] != pytest.approx(2, abs=0.01) and after["smca_width_cells"] < 4
    assert after["irpe_spread"] > 0.002

    detector, photos = method.network.detector, noise_photos(1, 128, 128)
    with torch.no_grad():
        memory = detector(photos).memory
        detector.encoder[0].irpe.table.zero_()
        assert (detector(photos).memory - memory).abs().max() > 1e-4
    assert activity_of(tiny(DsDetr, **PLAIN)) == {}


def test_copy_paste_mixes_diseases_and_the_disease_prior_leaves_those_photos_alone():
    method = shaken(tiny(DsDetr, copy_paste=True, batch_size=64))
    batch = method.batch_maker([drawn_leaf(0), drawn_leaf(1)])(np.random.default_rng(0))
    pasted, mixed = batch["pasted"], torch.tensor([{1, 2} <= set(each.tolist()) for each in batch["labels"]])
    assert 20 < pasted.sum() < 44 and mixed[pasted].any() and not mixed[~pasted].any()

    found = method.network.detector(batch["photos"])
    changed = (method.network.class_logits(found, pasted)[0] != found.logits).any(0).flatten(1).any(1)
    assert torch.equal(changed, ~pasted)
    assert method.losses(batch | {"pasted": torch.ones(64, dtype=torch.bool)})["disease"] == 0


@pytest.mark.parametrize(("copy_paste", "share"), [(False, 0), (True, 0.5)])
def test_on_cached_features_copy_paste_gives_half_of_the_photos(tmp_path, monkeypatch, copy_paste, share):
    def read_cache(folder, name):
        return {"features": torch.full((1, 1, 2, 2), float(name == "pasted"))}

    makers = []
    monkeypatch.setattr(cached_detr, "read_cache", read_cache)
    monkeypatch.setattr(cached_detr.CachedRun, "_fit", lambda run, task, make, validate: makers.append(make))
    settings = DsDetrSettings.resolve({"preset": "tiny", "copy_paste": copy_paste, "batch_size": 200})
    cached_detr.CachedRun(tmp_path, tmp_path, settings, 1, 0, print).train(CLASSES, None)
    assert makers[0](np.random.default_rng(0))["features"].mean() == pytest.approx(share, abs=0.1)
