"""Hungarian matching of queries to targets, per photo and per decoder layer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from leafgauge.methods.ds_detr.boxes import box_errors


class Pairs(NamedTuple):
    """Four (layers, pairs) index tensors, ordered by target. Targets are numbered across the batch."""

    layer: Tensor
    photo: Tensor
    query: Tensor
    target: Tensor

    def of(self, outputs: Tensor) -> Tensor:
        """Pick the matched queries from (layers, B, N, ...) outputs, as (layers, pairs, ...)."""
        _, photos, queries = outputs.shape[:3]
        rows = (self.layer * photos + self.photo) * queries + self.query
        return outputs.flatten(0, 2).index_select(0, rows.flatten()).unflatten(0, rows.shape)


@torch.no_grad()
def match(logits: Tensor, boxes: Tensor, labels: Sequence[Tensor], true_boxes: Sequence[Tensor]) -> Pairs:
    """Match by cost(i, j) = -p_i(class_j) + 5 * |b_i - b_j| - 2 * GIoU(b_i, b_j), up to a constant.

    `logits` is (layers, B, N, classes + 1) and `boxes` (layers, B, N, 4); the targets come per photo.
    """
    l1, overlap = box_errors(boxes[..., None, :], torch.cat(list(true_boxes)))
    cost = l1 + overlap - logits.softmax(-1)[..., torch.cat(list(labels))]  # (layers, B, N, T)
    # All costs go to the CPU at once. A NaN would stop the solver, so it is left for the loss to show.
    costs = np.nan_to_num(cost.cpu().numpy())
    ends = np.cumsum([len(each) for each in labels])
    found = []
    for layer, layer_costs in enumerate(costs):
        for photo, end in enumerate(ends):
            start = end - len(labels[photo])
            targets, queries = linear_sum_assignment(layer_costs[photo, :, start:end].T)
            found.append(np.stack(np.broadcast_arrays(layer, photo, queries, start + targets)))
    indices = torch.from_numpy(np.concatenate(found, axis=1)).to(logits.device, torch.int64)
    return Pairs(*indices.view(4, len(costs), indices.shape[1] // len(costs)))


@torch.no_grad()
def match_in_blocks(logits: Tensor, boxes: Tensor, true_boxes: Tensor, target_of_query: Tensor) -> Pairs:
    """Match as `match` does, but for one class, and with each query held to the target that it was given.

    `true_boxes` is (B, m, 4), and `target_of_query` (N,) names each of the m at least once.
    """
    layers, (photos, targets) = len(logits), true_boxes.shape[:2]
    l1, overlap = box_errors(boxes, true_boxes[:, target_of_query])
    query = least_in_blocks(l1 + overlap - logits.softmax(-1)[..., 0], target_of_query, targets).flatten(1)
    layer, target = (torch.arange(count, device=logits.device) for count in (layers, photos * targets))
    return Pairs(*torch.broadcast_tensors(layer[:, None], target // targets, query, target))


def least_in_blocks(costs: Tensor, block_of_query: Tensor, blocks: int) -> Tensor:
    """Return the (..., blocks) cheapest query of each block, from (..., N) costs."""
    is_member = block_of_query == torch.arange(blocks, device=costs.device)[:, None]
    return torch.where(is_member, costs[..., None, :], torch.inf).argmin(-1)
