import pickle

import numpy as np
import pytest
import torch
from instance_helpers import (
    PLAIN,
    assert_export_agrees,
    class_ious,
    drawn_leaf,
    sample_of,
    shaken,
    tiny,
    train_for,
)

from leafgauge.methods.ds_detr.method import DsDetr

ALL_ON = {"smca": True, "irpe": True, "multi_scale": True, "copy_paste": True}


def test_the_tiny_preset_learns_drawn_leaves():
    leaves = [drawn_leaf(seed) for seed in range(6)]
    assert class_ious(train_for(tiny(DsDetr), leaves, 200), leaves).min() > 0.75


@pytest.mark.parametrize(
    "given",
    [
        PLAIN | {"box_prior": False, "pixel_prior": False},
        PLAIN | {"smca": True},
        PLAIN | {"irpe": True},
        PLAIN | {"multi_scale": True},
        ALL_ON,
        ALL_ON | {"finest_stride": 16, "neutral_start": False},
    ],
)
def test_the_exported_graph_agrees_at_other_sizes(given, tmp_path):
    assert_export_agrees(shaken(tiny(DsDetr, **given)), tmp_path / "model.onnx")


@pytest.mark.parametrize("augmentation", ["turns", "paper"])
@pytest.mark.parametrize("bfloat16", [False, True])
def test_photos_of_mixed_sizes_train_every_part(augmentation, bfloat16):
    method = tiny(DsDetr, **ALL_ON, augmentation=augmentation, finest_stride=16, neutral_start=False)
    make = pickle.loads(pickle.dumps(method.batch_maker([drawn_leaf(0, 70, 150), drawn_leaf(1, 100, 60)])))
    batch = make(np.random.default_rng(0))
    assert ("sizes_wh" in batch) == (augmentation == "paper")
    assert torch.equal(batch["photos"], make(np.random.default_rng(0))["photos"])
    with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
        terms = method.losses(batch)
    sum(terms.values()).backward()
    assert {term.dtype for term in terms.values()} == {torch.float32}
    assert all(parameter.grad.isfinite().all() for parameter in method.parameters())


def test_photos_without_targets_have_no_box_or_mask_loss():
    method = tiny(DsDetr)
    batch = method.batch_maker([sample_of(np.zeros((64, 64), np.uint8))])(np.random.default_rng(0))
    terms = method.losses(batch)
    sum(terms.values()).backward()
    assert 0 < terms["class"] < 10
    assert [terms[name] for name in ("box_l1", "box_giou", "mask_focal", "mask_dice")] == [0, 0, 0, 0]


def test_more_lesions_than_queries_are_reported_and_all_trained_on():
    class_map = np.ones((64, 64), np.uint8)
    class_map[4::8, 4::8] = 2
    method, crowded = tiny(DsDetr, batch_size=1), sample_of(class_map)
    (note,) = method.data_notes([crowded, drawn_leaf(0)])
    assert "1 of 2" in note and "up to 65" in note and "10 queries" in note
    assert method.data_notes([drawn_leaf(0)]) == []
    batch = method.batch_maker([crowded])(np.random.default_rng(0))
    assert len(batch["labels"][0]) == 10
    assert batch["masks"][batch["labels"][0][batch["masked"]] == 1].sum() == 64


def test_the_paper_preset_has_the_papers_optimiser_and_none_of_our_aids():
    settings = DsDetr.settings_type.resolve({"preset": "paper", "smca": False})
    assert not (settings.smca or settings.neutral_start or settings.box_prior or settings.pixel_prior)
    small = {"backbone": "resnet18", "backbone_width": 8, "hidden": 8, "width": 32}
    plan = tiny(DsDetr, preset="paper", **small).plan()
    assert sorted(group["lr"] for group in plan.optimizer.param_groups) == [1e-5, 1e-4]
    assert (plan.epochs, plan.clip_norm, plan.rate_factor(0.79), plan.rate_factor(0.8)) == (100, 0.1, 1, 0.1)
