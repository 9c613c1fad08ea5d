"""What the baselines that give each pixel a class have in common."""

from pathlib import Path

import torch
from torch import Tensor, nn

from leafgauge.core.classes import Classes
from leafgauge.methods.base import Method
from leafgauge.methods.checkpoints import load_exactly, read_tensors, with_rows_by_name


class PixelMethod(Method):
    output = "maps"
    network: nn.Module  # (B, H, W, 3) uint8 to (B, classes, H, W) logits
    head: str  # This names the network's last layer.

    def load_file(self, init: Path) -> str:
        return load_exactly(self, read_tensors(init), init.name)

    def load_trained(self, tensors: dict[str, Tensor], classes: Classes) -> str:
        # The background's name differs between leaf and canopy models, so it is matched as "".
        old, new = (("", *each.names[1:]) for each in (classes, self.classes))
        return load_exactly(self, with_rows_by_name(tensors, self, self.head, old, new), "the trained model")

    def graph(self) -> nn.Module:
        return _Maps(self.network, self.classes.first_disease)


def as_maps(logits: Tensor, first_disease: int) -> tuple[Tensor, Tensor]:
    """Convert (classes, H, W) logits to the two outputs of the `maps` contract."""
    probabilities = logits.softmax(0)
    leaf, lesion = 1 - probabilities[:1], probabilities[first_disease:].sum(0, keepdim=True)
    return torch.cat([leaf, lesion]).logit(1e-6), torch.cat([1 - lesion, probabilities[first_disease:]])


class _Maps(nn.Module):
    def __init__(self, network: nn.Module, first_disease: int) -> None:
        super().__init__()
        self.network, self._first_disease = network, first_disease

    def forward(self, photo: Tensor) -> tuple[Tensor, Tensor]:
        return as_maps(self.network(photo)[0], self._first_disease)
