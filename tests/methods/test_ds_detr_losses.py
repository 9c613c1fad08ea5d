import math
from itertools import permutations

import pytest
import torch

from leafgauge.methods.dice import dice
from leafgauge.methods.ds_detr.boxes import centred, corners, giou
from leafgauge.methods.ds_detr.losses import detection_losses, focal, reconstruction
from leafgauge.methods.ds_detr.matching import match


def random_boxes(*shape):
    return torch.rand(*shape, 4) * 0.5 + 0.1


@pytest.mark.parametrize(("shift", "expected"), [(0, 1), (1, 0), (2, -1 / 3)])
def test_giou_of_unit_squares(shift, expected):
    square = torch.tensor([0.0, 0, 1, 1])
    assert giou(square, square + torch.tensor([shift, 0, shift, 0])) == pytest.approx(expected)


def test_box_formats():
    assert corners(torch.tensor([2.0, 3, 2, 4])).tolist() == [1, 1, 3, 5]
    assert centred(torch.tensor([1.0, 1, 3, 5])).tolist() == [2, 3, 2, 4]


@pytest.mark.parametrize("seed", range(5))
def test_matching_equals_brute_force(seed):
    torch.manual_seed(seed)
    counts, queries = [2, 0, 5], 4
    logits, boxes = torch.randn(2, 3, queries, 3), random_boxes(2, 3, queries)
    labels, truth = [torch.randint(2, (count,)) for count in counts], [random_boxes(n) for n in counts]
    pairs = match(logits, boxes, labels, truth)
    for layer, photo in [(0, 0), (0, 2), (1, 0), (1, 2)]:
        own, count = boxes[layer, photo, :, None], counts[photo]
        cost = 5 * (own - truth[photo]).abs().sum(-1) - 2 * giou(corners(own), corners(truth[photo]))
        cost -= logits[layer, photo].softmax(-1)[:, labels[photo]]
        here = pairs.photo[layer] == photo
        query, target = pairs.query[layer, here], pairs.target[layer, here] - sum(counts[:photo])
        assert len(query) == len(query.unique()) == len(target.unique()) == min(queries, count)
        wide = cost if count > queries else cost.T
        best = min(
            wide[range(len(wide)), list(p)].sum() for p in permutations(range(wide.shape[1]), len(wide))
        )
        assert cost[query, target].sum() == pytest.approx(best.item(), abs=1e-5)


def test_order_of_queries_and_targets_does_not_matter():
    torch.manual_seed(0)
    logits, boxes = torch.randn(2, 1, 6, 3), random_boxes(2, 1, 6)
    labels, truth = torch.tensor([0, 1, 1]), random_boxes(3)
    queries, targets = torch.randperm(6), [2, 0, 1]
    before, _ = detection_losses(logits, boxes, [labels], [truth])
    after, _ = detection_losses(
        logits[:, :, queries], boxes[:, :, queries], [labels[targets]], [truth[targets]]
    )
    torch.testing.assert_close(before, after)


def test_losses_by_hand_add_up_over_layers():
    logits = torch.tensor([[math.log(3), 0], [0, 0]]).expand(2, 1, 2, 2)
    boxes = torch.tensor([[0.5, 0.5, 0.2, 0.4], [0.1, 0.1, 0.1, 0.1]]).expand(2, 1, 2, 4)
    terms, _ = detection_losses(logits, boxes, [torch.tensor([0])], [torch.tensor([[0.5, 0.5, 0.4, 0.4]])])
    assert terms["class"] == pytest.approx(2 * (math.log(4 / 3) + 0.1 * math.log(2)) / 1.1)
    assert terms["box_l1"] == pytest.approx(2 * 5 * 0.2)
    assert terms["box_giou"] == pytest.approx(2 * 2 * 0.5)


def test_dice_and_focal():
    mask = torch.tensor([[[1.0, 0], [1, 1]]])
    assert dice(mask, mask) == 0
    assert dice(1 - mask, mask) == pytest.approx(1 - 1 / 5)
    assert focal(torch.zeros(1), torch.ones(1)) == pytest.approx(0.0625 * math.log(2))
    assert focal(torch.zeros(1), torch.zeros(1)) == pytest.approx(0.1875 * math.log(2))


def test_reconstruction_runs_from_0_to_4_and_ignores_length():
    rebuilt = torch.tensor([[7.0, 0], [0, 0.1], [-3, 0]])
    assert reconstruction(rebuilt, torch.tensor([[2.0, 0]])).tolist() == pytest.approx([0, 2, 4])
