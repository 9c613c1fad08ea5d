"""The losses of DCFM, GCoNet and GCoNet+."""

import torch
from torch import Tensor
from torch.nn import functional


def iou_losses(probabilities: Tensor, masks: Tensor) -> Tensor:
    """Return 1 - soft IoU for each tile. GCoNet's has no epsilon, and would be 0/0 on a clear tile."""
    both = (probabilities * masks).flatten(1).sum(1)
    return 1 - both / (probabilities.flatten(1).sum(1) + masks.flatten(1).sum(1) - both + 1e-5)


def two_sided_iou_loss(probabilities: Tensor, masks: Tensor) -> Tensor:
    return (iou_losses(probabilities, masks) + iou_losses(1 - probabilities, 1 - masks)).mean()


def self_contrastive_loss(prototype: Tensor, of_lesions: Tensor, of_rest: Tensor) -> Tensor:
    def likeness(other: Tensor) -> Tensor:
        return (1 + (prototype * other).sum() / (prototype.norm() * other.norm() + 1e-5)) / 2

    return -torch.log(likeness(of_lesions) + 1e-5) - torch.log(1 - likeness(of_rest) + 1e-5)


def focal_loss(crossentropy: Tensor) -> Tensor:
    """Return the mean focal loss with gamma 2, from each pixel's cross-entropy."""
    return ((1 - torch.exp(-crossentropy)) ** 2 * crossentropy).mean()


def symmetric_triplet_loss(first: Tensor, second: Tensor) -> Tensor:
    """Pull the halves of each group's (n, C) vectors together, and push the two groups apart.

    A single tile has no halves, so its loss is 0.
    """
    half = len(first) // 2
    if not half:
        return first.new_zeros(())
    (a1, a2), (b1, b2) = ((group[:half], group[half : 2 * half]) for group in (first, second))
    return sum(
        (functional.triplet_margin_loss(*three, margin=0.1) for three in ((a1, a2, b1), (b1, b2, a1))),
        first.new_zeros(()),
    )
