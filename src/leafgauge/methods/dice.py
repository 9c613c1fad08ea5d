"""The dice loss, which swift and DS-DETR share."""

from torch import Tensor


def dice(probabilities: Tensor, masks: Tensor) -> Tensor:
    """Return 1 - (2 sum(p y) + 1) / (sum(p) + sum(y) + 1), averaged over the first axis."""
    p, y = probabilities.flatten(1), masks.flatten(1)
    return (1 - (2 * (p * y).sum(1) + 1) / (p.sum(1) + y.sum(1) + 1)).mean()
