"""Multi-scale features for small spots: the paper's future work, built after multi-scale SMCA.

Whatever the other levels add to stride 32 passes a gate. With the gates at 0, the network is single-scale.
"""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from leafgauge.methods.ds_detr.encoder import EncoderLayer
from leafgauge.methods.ds_detr.layers import xavier_linear
from leafgauge.methods.ds_detr.position import Grid
from leafgauge.methods.ds_detr.presets import DsDetrSettings

FINEST_ENCODED = 16  # Stride 8 would cost more in the encoder than the rest of the network does.


def _gate(settings: DsDetrSettings) -> nn.Parameter:
    return nn.Parameter(torch.full((1,), 0.0 if settings.neutral_start else 1.0))


class Levels(nn.Module):
    """Makes the levels' tokens, and lets the levels see each other half way through the encoder."""

    def __init__(self, settings: DsDetrSettings, channels: Sequence[int]) -> None:
        super().__init__()
        width, self.strides = settings.width, settings.strides
        self.projections = nn.ModuleDict({"16": nn.Conv2d(channels[2], width, 1)})
        if 8 in self.strides:
            self.projections["8"] = nn.Conv2d(channels[1], width, 1)
        else:
            self.projections["64"] = nn.Conv2d(channels[3], width, 3, stride=2, padding=1)
        # The draw is made either way, so that `neutral_start` doesn't change later layers' random weights.
        drawn = torch.randn(3, width)
        self.embeddings = nn.Parameter(torch.zeros_like(drawn) if settings.neutral_start else drawn)
        self.joint_layer = EncoderLayer(settings, irpe=False)
        self.gate = _gate(settings)

    def maps(self, stride: int, stages: Sequence[Tensor], context: Tensor) -> Tensor:
        """Project a stage and add it to `context`, which the transformer already knows how to read."""
        detail = self.projections[str(stride)](stages[{8: 1, 16: 2, 64: 3}[stride]])
        return detail + F.interpolate(context, detail.shape[2:], mode="nearest")

    def marked(self, grid: Grid) -> Grid:
        return replace(grid, position=grid.position + self.embeddings[self.strides.index(grid.stride)])

    def exchange(self, levels: Sequence[Tensor], grids: Sequence[Grid]) -> list[Tensor]:
        """Run one encoder layer over the tokens of all levels together."""
        tokens = torch.cat(list(levels), 1)
        paddings = [grid.padding for grid in grids if grid.padding is not None]
        position = torch.cat([grid.position for grid in grids], 1)
        joint = self.joint_layer(tokens, position, torch.cat(paddings, -1) if paddings else None)
        tokens = tokens + self.gate * (joint - tokens)
        parts, start = [], 0
        for level in levels:
            parts.append(tokens[:, start : start + level.shape[1]])
            start = start + level.shape[1]
        return parts


class LevelMixer(nn.Module):
    """How much each query takes from each level, in one decoder layer: a = softmax(Linear(u))."""

    stride_32: Tensor

    def __init__(self, settings: DsDetrSettings) -> None:
        super().__init__()
        self.choice = xavier_linear(settings.width, len(settings.strides))
        self.gate = _gate(settings)
        self.register_buffer("stride_32", (torch.tensor(settings.strides) == 32).float(), persistent=False)

    def forward(self, summary: Tensor) -> Tensor:
        """Return (B, N, levels) weights that sum to 1."""
        return self.stride_32 + self.gate * (self.choice(summary).float().softmax(-1) - self.stride_32)
