"""SMCA: a Gaussian prior on the decoder's cross-attention, around where each query looks."""

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor, nn

from leafgauge.methods.ds_detr.layers import Mlp, start_at, xavier_linear
from leafgauge.methods.ds_detr.position import Grid
from leafgauge.methods.ds_detr.presets import DsDetrSettings

BETA = 8


def log_gaussian(cells_xy: Tensor, centres_xy: Tensor, scales_xy: Tensor) -> Tensor:
    """ln G = -(s_x^2 (x - c_x)^2 + s_y^2 (y - c_y)^2) / beta, from (..., 2) centres to (..., L).

    Eq. 1 divides by s^2. The authors' code multiplies, as here, so s is an inverse width.
    """
    x, y = (
        ((cells_xy[:, axis] - centres_xy[..., axis, None]) * scales_xy[..., axis, None]).square()
        for axis in (0, 1)
    )
    return (x + y) * (-1 / BETA)


class ReferenceHead(Mlp):
    """Gives rho, which moves a query's reference point and its boxes alike, in logits.

    In the paper the reference point is rho alone. A detector that was trained without SMCA already has a
    place for each query's boxes, so there rho starts at 0, and the reference point at that place: its anchor.
    """

    anchors: Tensor  # (N, 2) logits

    def __init__(self, settings: DsDetrSettings) -> None:
        super().__init__(settings.width, settings.width, settings.width, 2)
        self.register_buffer("anchors", torch.zeros(settings.queries, 2))
        # PyTorch's own start is so small that every reference point would lie at the photo's centre.
        for layer in (*self.hidden, self.last):
            nn.init.xavier_uniform_(layer.weight)
        if settings.neutral_start:
            start_at(self.last, 0)


class GaussianPrior(nn.Module):
    """One decoder layer's offsets and scales, for each head and level."""

    def __init__(self, width: int, heads: int, strides: Sequence[int], *, neutral: bool) -> None:
        super().__init__()
        self.heads = heads
        self.offsets = nn.ModuleDict({str(stride): xavier_linear(width, 2 * heads) for stride in strides})
        self.scales = nn.ModuleDict()
        for stride in strides:
            self.scales[str(stride)] = scales = nn.Linear(width, 2 * heads)
            start_at(scales, 1)
            if neutral:
                start_at(cast(nn.Linear, self.offsets[str(stride)]), 0)

    def centres_and_scales(self, summary: Tensor, reference: Tensor, grid: Grid) -> tuple[Tensor, Tensor]:
        """Return both as (B, heads, N, 2), from u (B, N, d) and the reference points' logits (B, N, 2)."""

        def per_head(layers: nn.ModuleDict) -> Tensor:
            values = layers[str(grid.stride)](summary).float()
            return values.reshape(values.shape[0], -1, self.heads, 2).transpose(1, 2)

        centres = (reference.sigmoid() * grid.extent_wh[:, None])[:, None] + per_head(self.offsets)
        return centres, per_head(self.scales)

    def forward(self, summary: Tensor, reference: Tensor, grid: Grid) -> Tensor:
        """Return ln G as (B, heads, N, L)."""
        prior = log_gaussian(grid.cells_xy, *self.centres_and_scales(summary, reference, grid))
        return prior if grid.stride == 32 else prior * (grid.stride / 32)
