import math

import numpy as np
import pytest
import torch
from labelled_sets import COLOURS, leaf_map

from leafgauge.core.classes import Classes
from leafgauge.labels.sample import Sample
from leafgauge.methods.augment import random_view
from leafgauge.methods.ds_detr.disease_prior import disease_loss, with_disease_prior
from leafgauge.methods.swift.collating import Example, contact_band, stacked
from leafgauge.methods.swift.losses import swift_losses
from leafgauge.methods.swift.network import SwiftOutputs
from leafgauge.methods.swift.settings import SwiftSettings

CLASSES = Classes(("background", "leaf", "early_blight", "late_blight"))


def blocks(lesion_class):
    class_map = torch.zeros(1, 32, 32, dtype=torch.uint8)
    class_map[:, :16] = 1
    class_map[:, :8, :8] = lesion_class
    return class_map


def losses(lesion_class, tissue, teacher=None, lesion_weight=1.0):
    found = SwiftOutputs(tissue, torch.zeros(1, 3, 4, 4), None, torch.zeros(1, 8, 8))
    batch = {
        "class_maps": blocks(lesion_class),
        "weights": torch.tensor([1.0, lesion_weight]).view(1, 2, 1, 1).expand(1, 2, 16, 16),
        "contacts": torch.zeros(1, 8, 8),
        "twins": 0,
    }
    return swift_losses(found, batch, CLASSES, teacher)


def test_losses_of_a_network_that_knows_nothing():
    terms = losses(2, torch.zeros(1, 2, 16, 16))
    assert terms["leaf"].item() == pytest.approx(1.5 * math.log(2))
    assert terms["lesion"].item() == pytest.approx(2 * math.log(2))
    assert terms["dice"].item() == pytest.approx(1 - (2 * 8 + 1) / (128 + 16 + 1))
    # Once on the leaf, and once on lesions.
    assert terms["diagnosis"].item() == pytest.approx(0.3 * 2 * math.log(3))
    # Five of the eight rows lie on the leaf or beside it.
    assert terms["contact"].item() == pytest.approx(4 * 5 / 8 * math.log(2) + 0.5 * (1 - 1 / 21))


def test_a_sheet_of_small_leaves_teaches_only_where_leaves_are():
    terms = losses(2, torch.randn(1, 2, 16, 16), lesion_weight=0.0)
    assert [terms[name].item() for name in ("lesion", "dice", "diagnosis")] == [0, 0, 0]


def test_a_teacher_never_makes_a_healthy_leaf_ill():
    tissue = torch.randn(1, 2, 16, 16)
    assert losses(1, tissue, torch.full((1, 16, 16), 9.0))["lesion"] == losses(1, tissue)["lesion"]


def test_contacts_lie_between_two_leaves_and_not_along_the_background():
    numbers = np.zeros((64, 64), np.uint8)
    numbers[16:, :32], numbers[16:, 32:] = 1, 2
    band = contact_band(numbers, 64)
    assert band[4:, 7:9].min() > 0.9
    assert not band[:, :5].any() and not band[:, 11:].any() and not band[0].any()


@pytest.mark.parametrize("seed", range(5))
def test_only_an_answer_that_stays_put_while_the_photo_moves_is_unsteady(seed):
    def example(rng, side):
        class_map = rng.integers(0, 3, (side // 4, side // 4), np.uint8).repeat(4, 0).repeat(4, 1)
        return Example(COLOURS[class_map], class_map)

    batch = stacked(example, np.random.default_rng(seed), SwiftSettings(crop=64, batch_size=4, twins=0.5), 64)
    right = torch.stack([batch["class_maps"] > 0, batch["class_maps"] > 1], 1)[..., ::2, ::2] * 20.0 - 10
    steady, stuck = (
        swift_losses(SwiftOutputs(one, torch.zeros(4, 3, 8, 8), None, torch.zeros(4, 16, 16)), batch, CLASSES)
        for one in (right, right[[0, 1, 0, 1]])
    )
    assert steady["steadiness"] == 0
    assert stuck["steadiness"] > 1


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
