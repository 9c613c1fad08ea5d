"""SMCA: a Gaussian prior on the decoder's cross-attention, around where each query looks."""

from collections.abc import Sequence

from torch import Tensor, nn

from leafgauge.methods.ds_detr.layers import Mlp, start_at, xavier_linear
from leafgauge.methods.ds_detr.position import Grid

BETA = 8
# s is squared, so 0 would have no gradient. This Gaussian is 1,000 cells wide: flat, yet free to narrow.
_NEUTRAL_SCALE = 0.002


def log_gaussian(cells_xy: Tensor, centres_xy: Tensor, scales_xy: Tensor) -> Tensor:
    """ln G = -(s_x^2 (x - c_x)^2 + s_y^2 (y - c_y)^2) / beta, from (..., 2) centres to (..., L).

    Eq. 1 divides by s^2. The authors' code multiplies, as here, so s is an inverse width.
    """
    x, y = (
        ((cells_xy[:, axis] - centres_xy[..., axis, None]) * scales_xy[..., axis, None]).square()
        for axis in (0, 1)
    )
    return (x + y) * (-1 / BETA)


def reference_head(width: int, *, neutral: bool) -> Mlp:
    """Gives rho, the logit of a query's reference point. It also shifts the boxes, so neutral is 0."""
    head = Mlp(width, width, width, 2)
    if neutral:
        start_at(head.last, 0)
    return head


class GaussianPrior(nn.Module):
    """One decoder layer's offsets and scales, for each head and level."""

    def __init__(self, width: int, heads: int, strides: Sequence[int], *, neutral: bool) -> None:
        super().__init__()
        self.heads = heads
        self.offsets = nn.ModuleDict({str(stride): xavier_linear(width, 2 * heads) for stride in strides})
        self.scales = nn.ModuleDict()
        for stride in strides:
            self.scales[str(stride)] = scales = nn.Linear(width, 2 * heads)
            start_at(scales, _NEUTRAL_SCALE if neutral else 1)

    def forward(self, summary: Tensor, reference: Tensor, grid: Grid) -> Tensor:
        """ln G as (B, heads, N, L), from u (B, N, d) and rho (B, N, 2)."""

        def per_head(layers: nn.ModuleDict) -> Tensor:
            values = layers[str(grid.stride)](summary).float()
            return values.reshape(values.shape[0], -1, self.heads, 2).transpose(1, 2)

        centres = (reference.sigmoid() * grid.extent_wh[:, None])[:, None] + per_head(self.offsets)
        prior = log_gaussian(grid.cells_xy, centres, per_head(self.scales))
        return prior if grid.stride == 32 else prior * (grid.stride / 32)
