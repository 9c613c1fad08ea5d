"""Each of these fails if a part of RDM is there but does nothing."""

from collections import Counter

import numpy as np
import pytest
import torch
from spotted_sets import RUSTS, painted, spotted

from leafgauge.methods.rdm import democratic
from leafgauge.methods.rdm.batches import ClassifierBatches, GroupBatches
from leafgauge.methods.rdm.method import Rdm
from leafgauge.methods.rdm.settings import RdmSettings
from leafgauge.methods.rdm.stages import SegmenterStage
from leafgauge.methods.rdm.tiles import TileSet
from leafgauge.studies.stage_runs import boost_activity, outline_scores

AS_THE_PAPER = {"batch_norm": False, "renormalise": False, "crossentropy": 0}


def diseased(*tile_counts):
    """A photo for each count, with that many 64 px tiles of disease."""
    photos = [painted(np.ones((64, 64 * count), np.uint8), seed) for seed, count in enumerate(tile_counts)]
    return TileSet(photos, RUSTS, 64, augment=True)


def places(group):
    return group[["photo", "row", "column"]].tolist()


def started(**given):
    stage = SegmenterStage.seeded(RUSTS, RdmSettings.resolve({"preset": "tiny"} | given), 0)
    stage.load_published()
    return stage, TileSet([spotted(0), spotted(1)], RUSTS, 64, augment=True)


def after_steps(count, **given):
    stage, tiles = started(groups_per_step=1, drawn_tiles=2, **given)
    batches, optimizer = stage.batches(tiles), stage.plan().optimizer
    for step in range(count):
        sum(stage.losses(batches(np.random.default_rng(step))).values()).backward()
        optimizer.step()
        optimizer.zero_grad()
    return stage, tiles, batches(np.random.default_rng(count))


def test_a_training_group_of_12_has_12_distinct_tiles_of_one_photo_in_any_variant():
    batches = GroupBatches(diseased(24, 12), RdmSettings.resolve({"preset": "paper"}), 0, paired=False)
    steps = [batches.draw(np.random.default_rng(step)) for step in range(20)]
    for (group,) in steps:
        assert len(set(places(group))) == len(group) == 12 and len(set(group["photo"])) == 1
    assert set(np.concatenate([group["variant"] for (group,) in steps])) == set(range(7))


def test_small_groups_fill_the_step_and_every_tile_is_seen_about_as_often():
    batches, seen = GroupBatches(diseased(1, 2, 12), RdmSettings(), 0, paired=False), Counter()
    for step in range(400):
        groups = batches.draw(np.random.default_rng(step))
        assert sum(map(len, groups)) == 12
        assert all(len(set(places(group))) == len(group) <= 3 for group in groups)
        seen.update(places(np.concatenate(groups)))
    assert list(seen.values()) == pytest.approx([400 * 12 / 15] * 15, rel=0.25)


def test_the_classifier_sees_every_variant_of_both_classes_in_equal_numbers():
    pool = ClassifierBatches(TileSet([spotted(0)], RUSTS, 64, augment=True), RdmSettings(), 0).pool
    assert (pool["label"] > 0).mean() == 0.5
    assert all(len(set(pool["variant"][pool["label"] == label])) >= 6 for label in (0, 1))


@pytest.mark.parametrize("given", [{"preset": "paper", "pretrained": False}, {}])
def test_the_rank_boost_moves_attention_from_the_start_without_swamping_the_features(given):
    stage, tiles = started(tile=64, **given)
    activity = boost_activity(stage, tiles)  # in training mode, since there are no running statistics yet
    assert activity["attention_moved"] > 0.2
    assert 0.05 < activity["attention_size"] < 20


@torch.no_grad()
def test_a_start_without_coco_boosts_nearly_every_link():
    enhancement = started(**AS_THE_PAPER)[0].network.enhancement
    plain, boosted = enhancement.attention(torch.rand(2, 16, 4, 4))
    assert (boosted > plain).float().mean() > 0.9  # a row's best link is never boosted


def test_the_rank_boost_reaches_the_masks_of_a_trained_network(monkeypatch):
    stage, _, batch = after_steps(3, **AS_THE_PAPER)
    top = []
    stage.network.decoder.top.register_forward_hook(lambda module, inputs, output: top.append(output))
    boosted = stage.eval()(batch["group_photos"])[0]
    monkeypatch.setattr(democratic, "rank_multipliers", torch.ones_like)
    assert not boosted.equal(stage(batch["group_photos"])[0])
    assert (top[0] - top[1]).norm() > 0.05 * top[0].norm()


def test_a_model_saved_without_a_gain_goes_on_with_a_gain_of_1():
    method = Rdm(RUSTS, RdmSettings.resolve({"preset": "tiny"} | AS_THE_PAPER))
    method.load_published(None)
    gain = method.segmenter.network.enhancement.gain
    assert gain.item() == pytest.approx(4 / (16 * 17**2))  # the mean of the first 16 cubes
    method.load_trained({name: t for name, t in method.state_dict().items() if "gain" not in name}, RUSTS)
    assert gain == 1


def test_a_gconet_plus_saved_without_its_gains_goes_on_with_gains_of_1():
    method = Rdm(RUSTS, RdmSettings.resolve({"preset": "tiny", "segmenter": "gconet-plus"}))
    method.load_trained({name: t for name, t in method.state_dict().items() if "gain" not in name}, RUSTS)
    assert method.segmenter.network.affinity.gain == method.segmenter.network.confidence.gain == 1


@pytest.mark.parametrize("segmenter", ["gconet", "gconet-plus"])
def test_both_gconets_learn_to_outline_lesions(segmenter):
    stage = after_steps(60, segmenter=segmenter, segmenter_rate=5e-3, relight=0)[0]
    unseen = TileSet([spotted(2), spotted(3)], RUSTS, 64, augment=False)
    assert outline_scores(stage.eval(), unseen, [unseen.lesion])["f1"] > 0.6


@pytest.mark.parametrize("segmenter", ["gconet", "gconet-plus"])
def test_the_masks_teach_the_consensus(segmenter):
    stage, _, batch = after_steps(1, segmenter=segmenter)
    stage.losses(batch)["iou"].backward()
    assert stage.network.affinity.query.weight.grad.any()


def test_auxiliary_scales_every_loss_but_those_of_the_masks():
    def terms(auxiliary):
        stage, _, batch = after_steps(0, segmenter="gconet-plus", auxiliary=auxiliary)
        batch["group_photos"][-1] = batch["group_photos"][0]  # or the triplet's margin may already be met
        return stage.losses(batch)

    whole = terms(1)
    for name, term in terms(0.25).items():
        assert (term / whole[name]).item() == pytest.approx(1 if name in ("iou", "pixels") else 0.25), name


@pytest.mark.parametrize("segmenter", ["dcfm", "gconet", "gconet-plus"])
def test_a_tiles_mask_depends_on_the_rest_of_its_group(segmenter):
    stage, tiles, batch = after_steps(3, segmenter=segmenter)
    for _ in range(30):  # the running statistics settle
        stage(batch["group_photos"])
    tile, like, unlike = (tiles.pixels(each) for each in (tiles.lesion[0], tiles.lesion[-1], tiles.clear[1]))
    first, second = (
        stage.eval()(torch.from_numpy(np.stack([tile, other])))[0][0] for other in (like, unlike)
    )
    assert (first - second).abs().max() > 0.002 * first.std()


@pytest.mark.parametrize(
    ("segmenter", "names"),
    [
        ("dcfm", {"iou", "contrast", "pixels"}),
        ("gconet", {"iou", "pixels", "collaboration", "naming"}),
        ("gconet-plus", {"iou", "pixels", "collaboration", "naming", "renaming", "triplet"}),
    ],
)
def test_every_loss_term_teaches_the_encoder(segmenter, names):
    stage, _, batch = after_steps(1, segmenter=segmenter)
    batch["group_photos"][-1] = batch["group_photos"][0]  # or the triplet's margin may already be met
    terms, weight = stage.losses(batch), stage.network.encoder.merge[0][0].weight
    assert set(terms) == names
    for name, term in terms.items():
        assert torch.autograd.grad(term, weight, retain_graph=True)[0].abs().max() > 1e-7, name


def test_gconet_plus_does_not_start_saturated_and_its_masks_lead_its_decoder():
    stage, _, batch = after_steps(3, segmenter="gconet-plus")
    assert stage(batch["group_photos"])[0].abs().max() < 10
    terms, weight = stage.losses(batch), stage.network.decoder.last[0].weight
    pixels, renaming = (
        torch.autograd.grad(terms[name], weight, retain_graph=True)[0].norm()
        for name in ("pixels", "renaming")
    )
    assert renaming < pixels


def test_gated_tiles_stay_out_of_the_running_statistics():
    stage = after_steps(2, segmenter="gconet-plus")[0]
    assert stage.network.encoder.merge[0][1].num_batches_tracked == 2 and stage.network.encoder.training


def test_the_consensus_is_as_large_as_the_features_that_it_comes_from():
    affinity, top = started(segmenter="gconet", tile=224)[0].network.affinity, torch.ones(2, 16, 14, 14)
    assert 0.3 < affinity(top)[0].square().mean().sqrt() < 3
