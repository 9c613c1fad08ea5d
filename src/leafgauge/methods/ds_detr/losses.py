"""Loss = CE + 5 L1 + 2 (1 - GIoU) at every decoder layer, + focal + 5 dice at the last. All in float32."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import sigmoid_focal_loss

from leafgauge.methods.dice import dice
from leafgauge.methods.ds_detr.boxes import box_errors
from leafgauge.methods.ds_detr.matching import Pairs, match

NO_OBJECT_WEIGHT = 0.1
DICE_WEIGHT = 5


def detection_losses(
    logits: Tensor, boxes: Tensor, labels: Sequence[Tensor], true_boxes: Sequence[Tensor]
) -> tuple[dict[str, Tensor], Pairs]:
    """Return the terms summed over layers, and the matching behind them. The arguments are `match`'s."""
    pairs = match(logits, boxes, labels, true_boxes)
    return matched_losses(logits, boxes, labels, true_boxes, pairs), pairs


def matched_losses(
    logits: Tensor, boxes: Tensor, labels: Sequence[Tensor], true_boxes: Sequence[Tensor], pairs: Pairs
) -> dict[str, Tensor]:
    all_labels, no_object = torch.cat(list(labels)), logits.shape[-1] - 1
    wanted = torch.full(logits.shape[:3], no_object, device=logits.device)  # (layers, B, N)
    wanted[pairs.layer, pairs.photo, pairs.query] = all_labels[pairs.target]
    weights = torch.where(wanted == no_object, NO_OBJECT_WEIGHT, 1.0)
    entropy = F.cross_entropy(logits.flatten(0, 2), wanted.flatten(), reduction="none").view_as(wanted)
    l1, overlap = box_errors(pairs.of(boxes), torch.cat(list(true_boxes))[pairs.target])
    count = max(1, len(all_labels))
    return {
        "class": (entropy * weights).sum() / weights[0].sum(),  # Every layer has the same total weight.
        "box_l1": l1.sum() / count,
        "box_giou": overlap.sum() / count,
    }


def mask_losses(logits: Tensor, masks: Tensor) -> dict[str, Tensor]:
    """Average the losses over n >= 1 pairs of (n, H/4, W/4) logits and (n, H, W) true masks."""
    logits = F.interpolate(logits.float()[:, None], masks.shape[1:], mode="bilinear")[:, 0]
    masks = masks.float()
    return {"mask_focal": focal(logits, masks), "mask_dice": DICE_WEIGHT * dice(logits.sigmoid(), masks)}


def focal(logits: Tensor, masks: Tensor) -> Tensor:
    """Return the mean over pixels of alpha_t (1 - p_t)^2 (-ln p_t)."""
    return sigmoid_focal_loss(logits, masks, alpha=0.25, gamma=2, reduction="mean")


def reconstruction(rebuilt: Tensor, features: Tensor) -> Tensor:
    """Return UP-DETR's squared distance between unit vectors, 2 - 2 cos, along the last axis."""
    return 2 - 2 * F.cosine_similarity(rebuilt.float(), features.float(), dim=-1)
