"""A term added to the class logits, so that a short run tells diseases apart. Not in the paper.

A query learns where its lesion is long before it learns which disease that is. A linear classifier of the
whole photo learns the disease in a few hundred steps.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from leafgauge.core.classes import LEAF
from leafgauge.methods.ds_detr.layers import start_at

_WEIGHT = 2


class DiseasePrior(nn.Module):
    def __init__(self, diseases: int, channels: int) -> None:
        super().__init__()
        self.classifier = nn.Linear(channels, 1 + diseases)
        start_at(self.classifier, 0)

    def forward(self, deepest_stage: Tensor) -> Tensor:
        """Return (B, 1 + diseases) log probabilities, of "healthy" and then of each disease."""
        # The square root keeps strong features from drowning rare ones.
        features = deepest_stage.float().mean((2, 3)).add(1e-4).sqrt()
        return self.classifier(F.layer_norm(features, features.shape[1:]) / 2).float().log_softmax(1)


def with_disease_prior(logits: Tensor, verdict: Tensor) -> Tensor:
    """Lower each disease's logit by how far it trails the likeliest entry of the photo's `verdict`.

    `logits` is (layers, B, N, leaf + diseases + no object).
    """
    relative = verdict.detach() - verdict.detach().amax(1, keepdim=True)
    return logits + F.pad(relative[:, 1:], (1, 1))[:, None]


def disease_loss(verdict: Tensor, class_maps: Tensor) -> Tensor:
    """Return the cross-entropy against each disease's share of the photo's lesions."""
    values = torch.arange(LEAF + 1, LEAF + verdict.shape[1], device=verdict.device).view(-1, 1, 1)
    areas = (class_maps[:, None] == values).sum((2, 3)).float()
    total = areas.sum(1, keepdim=True)
    shares = torch.cat([(total == 0).float(), areas / total.clamp_min(1)], 1)
    return -_WEIGHT * (shares * verdict).sum(1).mean()
