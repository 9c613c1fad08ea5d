import math

import numpy as np
import pytest
import timm
import torch
from spotted_sets import RUSTS, spotted

from leafgauge import LeafgaugeError
from leafgauge.methods.published import as_timm_vit, start_from
from leafgauge.methods.rdm.boosted import BoostedClassifier, colour_features
from leafgauge.methods.rdm.classifier import NetworkClassifier
from leafgauge.methods.rdm.dcfm import from_original
from leafgauge.methods.rdm.decoder import ConfidenceEnhancement
from leafgauge.methods.rdm.democratic import FeatureEnhancement, PrototypeGeneration, rank_multipliers
from leafgauge.methods.rdm.gconet import GroupAffinity
from leafgauge.methods.rdm.losses import (
    focal_loss,
    iou_losses,
    self_contrastive_loss,
    symmetric_triplet_loss,
    two_sided_iou_loss,
)
from leafgauge.methods.rdm.settings import RdmSettings
from leafgauge.methods.rdm.stages import SegmenterStage
from leafgauge.methods.rdm.tiles import TileSet


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def stage_and_batch(**given):
    stage = SegmenterStage(RUSTS, RdmSettings.resolve({"tile": 64, "drawn_tiles": 2} | given), 0)
    return stage, stage.batches(TileSet([spotted(0)], RUSTS, 64, augment=True))(np.random.default_rng(0))


def close(a, b):
    return torch.allclose(a, b, atol=1e-5)


@pytest.mark.parametrize("training", [True, False])
def test_responses_span_0_to_1_and_anchors_have_unit_length(training):
    found = PrototypeGeneration(8).train(training)(torch.randn(5, 8, 4, 4))
    assert close(found.response.amin((1, 2, 3)), torch.zeros(5))
    assert close(found.response.amax((1, 2, 3)), torch.ones(5))
    assert close(found.anchors.norm(dim=1), torch.ones(5))


def test_the_prototype_ignores_the_order_of_tiles_and_their_repetition():
    generation, top, order = PrototypeGeneration(8), torch.randn(4, 8, 4, 4), [2, 0, 3, 1]
    found, reordered = generation(top), generation(top[order])
    assert close(reordered.fused, found.fused[order])
    assert close(reordered.vector, found.vector)
    assert close(generation(top.repeat(2, 1, 1, 1)).vector, found.vector)


@pytest.mark.parametrize(
    "top", [torch.arange(128.0).view(1, 8, 4, 4), torch.ones(3, 8, 4, 4), torch.zeros(2, 8, 4, 4)]
)
def test_one_tile_and_constant_features_give_finite_output(top):
    fused = PrototypeGeneration(8)(top).fused
    assert fused.shape == top.shape and fused.isfinite().all()


def test_opposite_anchors_cancel_in_training_but_not_in_use():
    generation = PrototypeGeneration(2)
    for layer in (generation.residual, generation.query, generation.key):
        layer.weight.data = torch.eye(2).view(2, 2, 1, 1) * (layer is not generation.residual)
        layer.bias.data.zero_()
    top = torch.tensor([[[[3.0, 0]], [[0, 1]]], [[[-3, 0]], [[0, 1]]]])  # anchors (1, 0) and (-1, 0)
    assert generation(top).response.flatten().tolist() == [0, 0, 0, 0]
    assert generation.eval()(top).response.flatten().tolist() == [1, 0, 1, 0]


def test_weaker_positive_links_are_boosted_most():
    scores = torch.tensor([[2, -1, 0.5, 1], [-1, -2, -3, -0.5]])
    assert rank_multipliers(scores).tolist() == [[1, 1, 27, 8], [1, 1, 1, 1]]


@pytest.mark.parametrize("renormalise", [True, False])
def test_enhancement_keeps_tiles_apart_and_is_plain_attention_on_negative_scores(renormalise):
    enhancement, fused = FeatureEnhancement(8, renormalise=renormalise), torch.randn(3, 8, 4, 4)
    assert torch.allclose(enhancement(fused)[1], enhancement(fused[1:2])[0], rtol=1e-4, atol=1e-4)
    enhancement.query[1].bias.data.fill_(2)
    enhancement.key[1].bias.data.fill_(-2)
    features = enhancement.entry(fused).relu()
    parts = (part(features).flatten(2).mT for part in (enhancement.query, enhancement.key, enhancement.value))
    plain = torch.nn.functional.scaled_dot_product_attention(*parts).mT.view_as(features)
    assert close(enhancement(fused), features + plain)


@pytest.mark.parametrize(("renormalise", "total"), [(False, 1 + math.e), (True, 8 + math.e)])
def test_boosted_attention_by_hand(renormalise, total):
    """The first position's scores are 1 and 2, so its weights are as 8 to e, on the values 1 and 2."""
    enhancement = FeatureEnhancement(1, renormalise=renormalise)
    for name, parameter in enhancement.named_parameters():
        parameter.data.fill_(name.endswith("weight"))
    found = enhancement(torch.tensor([1.0, 2]).view(1, 1, 1, 2))
    assert found.flatten()[0].item() == pytest.approx(1 + (8 + 2 * math.e) / total)


def test_the_papers_dcfm():
    stage, batch = stage_and_batch(preset="paper")
    assert sum(parameter.numel() for parameter in stage.parameters()) == 18_670_276
    with torch.no_grad():
        levels, (prototype,), _ = stage.network.outputs(torch.zeros(1, 224, 224, 3, dtype=torch.uint8))
    assert [level.shape for level in levels] == [(1, 1, 224, 224)] * 4
    assert prototype.response.shape == (1, 1, 14, 14)

    stage.has_trained_encoder = True
    before, optimizer = {name: t.clone() for name, t in stage.state_dict().items()}, stage.plan().optimizer
    terms = stage.losses(batch)
    assert list(terms) == ["iou", "contrast"]
    sum(terms.values()).backward()
    optimizer.step()
    changed = {name.rpartition(".")[0] for name, t in stage.state_dict().items() if not t.equal(before[name])}
    assert {name for name in changed if "encoder" in name} == {"network.encoder.backbone.features_28"}
    assert {name for name in changed if "generation" in name} == {"network.generation.residual"}
    assert [group["lr"] for group in optimizer.param_groups] == [1e-4, 1e-5]

    theirs = ["backbone.conv5.conv5_3", "fusion.key_transform", "aug.conv.0", "aug.value_transform.1"]
    theirs += ["decoder.toplayer.2", "decoder.latlayer4.convlayer.0", "decoder.dslayer1.predlayer.0"]
    renamed = from_original({f"{name}.bias": name for name in [*theirs, "backbone.classifier.0"]})
    assert renamed.pop("enhancement.gain") == 1
    assert [len(stage.network.state_dict()[name]) for name in renamed] == [512] * 4 + [64, 64, 1]


def test_a_start_without_coco_is_not_saturated_and_ends_in_the_papers_loss():
    stage, batch = stage_and_batch(preset="tiny", batch_norm=False, renormalise=False, crossentropy=0)
    stage.load_published()
    assert torch.allclose(stage(batch["group_photos"])[0], torch.tensor(-3.0))
    assert stage.network.enhancement(torch.rand(1, 16, 4, 4)).abs().max() < 100
    stage.cold_steps.fill_(1)
    assert [set(stage.losses(batch)) for _ in range(2)] == [
        {"iou", "contrast", "pixels"},
        {"iou", "contrast"},
    ]


def test_iou_loss():
    mask = torch.zeros(1, 1, 4, 4)
    guess = torch.full_like(mask, 0.25, requires_grad=True)
    loss = iou_losses(guess, mask).sum()
    assert loss == 1 and not torch.autograd.grad(loss, guess)[0].any()
    assert (torch.autograd.grad(two_sided_iou_loss(guess, mask), guess)[0] > 0).all()
    mask[..., :2] = 1
    assert two_sided_iou_loss(mask, mask).item() == pytest.approx(0, abs=1e-5)
    assert iou_losses(guess, mask).item() == pytest.approx(1 - 2 / 10, abs=1e-5)


def test_self_contrastive_loss():
    v, across = torch.tensor([3.0, 0]), torch.tensor([0, 2.0])
    assert self_contrastive_loss(v, v, -v).item() == pytest.approx(0, abs=1e-4)
    assert self_contrastive_loss(v, across, across).item() == pytest.approx(2 * math.log(2), abs=1e-4)


@pytest.mark.parametrize("segmenter", ["dcfm", "gconet", "gconet-plus"])
@pytest.mark.parametrize("value", [0, 1])
def test_losses_and_gradients_are_finite_for_empty_and_full_masks(segmenter, value):
    stage, batch = stage_and_batch(preset="tiny", segmenter=segmenter, groups_per_step=1)
    batch["group_masks"].fill_(value)
    with torch.autocast("cpu", torch.bfloat16, enabled=bool(value)):
        total = sum(stage.losses(batch).values())
    total.backward()
    assert total.isfinite()
    assert all(p.grad.isfinite().all() for p in stage.parameters() if p.grad is not None)


def test_focal_and_triplet_losses():
    assert focal_loss(torch.tensor([math.log(2)])).item() == pytest.approx(math.log(2) / 4)
    near, far = torch.zeros(4, 3), torch.ones(4, 3)
    assert symmetric_triplet_loss(near, far) == 0
    assert symmetric_triplet_loss(near, near).item() == pytest.approx(0.2)


def test_attention_sums_to_1_in_each_tile_and_the_consensus_ignores_order():
    affinity, top = GroupAffinity(8, 16), torch.randn(3, 8, 4, 4)
    consensus, attention = affinity(top)
    assert close(attention.sum((1, 2, 3)), torch.ones(3))
    assert close(affinity(top.flip(0))[0], consensus)


def test_crossed_groups_must_predict_nothing():
    network = stage_and_batch(preset="tiny", segmenter="gconet")[0].network
    top, consensus, masks = torch.randn(4, 16, 4, 4), torch.randn(4, 16, 1, 1), torch.ones(4, 1, 64, 64)
    logits, targets = network.collaboration(top, consensus, masks)
    assert logits.shape == (8, 1, 64, 64)
    assert targets.mean((1, 2, 3)).tolist() == [1] * 4 + [0] * 4
    assert close(logits[4:], network.collaboration(top, consensus[[2, 3, 0, 1]], masks)[0][:4])


@pytest.mark.parametrize(("bias", "expected"), [(0, 0.5), (50, 1), (-50, 0)])
def test_confidence_is_a_half_at_the_threshold_and_finite_far_from_it(bias, expected):
    confidence = ConfidenceEnhancement(4)
    for branch, sign in ((confidence.probability, 1), (confidence.threshold, -1)):
        branch[-1].weight.data.zero_()
        branch[-1].bias.data.fill_(sign * bias)
    assert confidence(torch.randn(2, 4, 3, 3)).sigmoid().unique().tolist() == [expected]


@pytest.mark.parametrize("present", [(0, 1, 2), (0, 2)])
def test_trees_as_tensors_say_what_catboost_says(present):
    pytest.importorskip("catboost")
    labels = np.resize(present, 18)
    tiles = torch.from_numpy(
        np.stack([spotted(n, int(label)).photo[:64, :64] for n, label in enumerate(labels)])
    )
    features, trees = colour_features(tiles).numpy(), BoostedClassifier(3)
    theirs = trees.fit(features[:12], labels[:12], 0).predict_proba(features)
    assert trees(tiles).softmax(1).numpy() == pytest.approx(theirs, abs=1e-4)
    assert theirs.argmax(1).tolist() == labels.tolist()


def test_googles_vit_gives_the_same_under_timms_names(tmp_path):
    transformers = pytest.importorskip("transformers")
    from safetensors.torch import load_file

    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    config = transformers.ViTConfig(image_size=32, layer_norm_eps=1e-6, initializer_range=0.3, **sizes)
    theirs = transformers.ViTForImageClassification(config).eval()
    theirs.save_pretrained(tmp_path)
    ours = timm.models.VisionTransformer(32, embed_dim=16, depth=2, num_heads=2, num_classes=0).eval()
    ours.load_state_dict(as_timm_vit(load_file(tmp_path / "model.safetensors")))
    pixels = torch.randn(2, 3, 32, 32)
    assert torch.allclose(ours(pixels), theirs.vit(pixels).last_hidden_state[:, 0], atol=1e-4)


def test_a_vit_has_its_own_statistics_and_an_unknown_classifier_is_refused():
    vit = NetworkClassifier("vit_tiny_patch16_224.augreg_in21k_ft_in1k", 64, 2)
    assert vit.mean.unique() == vit.std.unique() == 127.5
    assert 1e-5 <= vit.usual_rate <= 5e-5
    with pytest.raises(LeafgaugeError, match="can't use the classifier 'resnet51x'"):
        NetworkClassifier("resnet51x", 64, 2)


def test_missing_weights_stop_a_run_unless_they_are_only_wished_for():
    def offline():
        raise OSError

    assert start_from("vgg", "if-possible", offline) == "random weights, as vgg could not be downloaded"
    with pytest.raises(OSError):
        start_from("vgg", True, offline)
