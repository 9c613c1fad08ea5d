"""How unlike the training photos a view is, by the deepest features of its leaf."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

_DIRECTIONS = 16
_MAX_SIDE = 768


def middle(photo: np.ndarray) -> np.ndarray:
    """Crop a photo at the working scale to the middle part that one pass of the network takes."""
    y, x = (max(0, side - _MAX_SIDE) // 2 for side in photo.shape[:2])
    return photo[y : y + _MAX_SIDE, x : x + _MAX_SIDE]


def leaf_summary(deepest: Tensor, leaf_logits: Tensor | None) -> Tensor:
    """Average (B, C, H/32, W/32) features over the leaf, or over everything, and scale to unit length."""
    if leaf_logits is not None:
        deepest = deepest * (functional.avg_pool2d(leaf_logits.sigmoid(), 16) + 1e-3)
    return functional.normalize(deepest.float().mean((2, 3)))


class Familiarity(nn.Module):
    """Scores novelty as the PCA reconstruction error of a summary, where 1 is the training photos' median."""

    centre: Tensor
    directions: Tensor
    usual: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        # Every training fits these anew, so only the exported graph keeps them.
        self.register_buffer("centre", torch.zeros(channels), persistent=False)
        self.register_buffer("directions", torch.zeros(_DIRECTIONS, channels), persistent=False)
        self.register_buffer("usual", torch.ones(()), persistent=False)

    def fit(self, summaries: Tensor) -> None:
        self.centre = summaries.mean(0)
        # With as many directions as photos, no error would be left to measure.
        count = min(_DIRECTIONS, max(1, len(summaries) // 4))
        self.directions = torch.linalg.svd(summaries - self.centre, full_matrices=False).Vh[:count].clone()
        self.usual = (self(summaries) * self.usual).median().clamp_min(1e-6)

    def forward(self, summaries: Tensor) -> Tensor:
        offsets = summaries - self.centre
        return (
            offsets.square().sum(1) - functional.linear(offsets, self.directions).square().sum(1)
        ) / self.usual
