import math

import numpy as np
import pytest
import torch
from labelled_sets import COLOURS, leaf_map

from leafgauge.core.classes import Classes
from leafgauge.labels.sample import Sample
from leafgauge.methods.augment import random_view
from leafgauge.methods.ds_detr.disease_prior import disease_loss, with_disease_prior
from leafgauge.methods.swift.losses import swift_losses

CLASSES = Classes(("background", "leaf", "early_blight", "late_blight"))


def blocks(lesion_class):
    class_map = torch.zeros(1, 32, 32, dtype=torch.uint8)
    class_map[:, :16] = 1
    class_map[:, :8, :8] = lesion_class
    return class_map


def test_losses_of_a_network_that_knows_nothing():
    terms = swift_losses(
        torch.zeros(1, 2, 16, 16), torch.zeros(1, 3, 4, 4), blocks(2), torch.tensor([True]), CLASSES
    )
    assert terms["leaf"].item() == pytest.approx(math.log(2))
    assert terms["lesion"].item() == pytest.approx(2 * math.log(2))
    assert terms["dice"].item() == pytest.approx(1 - (2 * 8 + 1) / (128 + 16 + 1))
    assert terms["diagnosis"].item() == pytest.approx(
        0.3 * 2 * math.log(3)
    )  # once on the leaf, once on lesions


def test_a_sheet_of_small_leaves_teaches_only_where_leaves_are():
    terms = swift_losses(
        torch.randn(1, 2, 16, 16), torch.randn(1, 3, 4, 4), blocks(2), torch.tensor([False]), CLASSES
    )
    assert [terms[name].item() for name in ("lesion", "dice", "diagnosis")] == [0, 0, 0]


def test_a_teacher_never_makes_a_healthy_leaf_ill():
    arguments = torch.randn(1, 2, 16, 16), torch.zeros(1, 3, 4, 4), blocks(1), torch.tensor([True]), CLASSES
    assert (
        swift_losses(*arguments, torch.full((1, 16, 16), 9.0))["lesion"] == swift_losses(*arguments)["lesion"]
    )


def test_the_disease_prior_lowers_only_unlikely_diseases():
    verdict = torch.tensor([[0.1, 0.8, 0.1]]).log()
    shifted = with_disease_prior(torch.zeros(1, 1, 1, 4), verdict)
    assert shifted.flatten().tolist() == pytest.approx([0, 0, -math.log(8), 0])
    assert disease_loss(verdict, blocks(2)).item() == pytest.approx(-2 * math.log(0.8))
    assert disease_loss(verdict, blocks(1)).item() == pytest.approx(-2 * math.log(0.1))


@pytest.mark.parametrize("seed", range(20))
def test_a_view_moves_photo_classes_and_instances_together(seed):
    rng, class_map = np.random.default_rng(seed), leaf_map(40)
    ids = np.dstack([class_map > 0, class_map > 1]).astype(np.uint16)
    view = random_view(Sample(COLOURS[class_map], class_map, ids), 96, rng, rng.uniform(0.75, 1.3))
    assert np.array_equal(view.instance_ids.sum(2), view.class_map)
    assert (view.photo == COLOURS[view.class_map]).all(2).mean() > 0.9  # all but the blended edges
