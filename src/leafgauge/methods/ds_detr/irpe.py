"""iRPE: relative position in encoder self-attention. Product method, contextual mode, on keys."""

import math

import torch
from torch import Tensor, nn

RATIO = 2.0
_ALPHA, _DELTA, _GAMMA = RATIO, 2 * RATIO, 8 * RATIO
_REACH = int(_DELTA)
_SIDE = 2 * _REACH + 1


def piecewise_index(offsets: Tensor) -> Tensor:
    """Return g(x), which is exact up to alpha cells, then logarithmic, and never beyond delta."""
    distance = offsets.abs()
    growth = (distance.clamp(min=_ALPHA) / _ALPHA).log() / math.log(_GAMMA / _ALPHA)
    far = (_ALPHA + (_DELTA - _ALPHA) * growth).round().clamp(max=_REACH)
    return (offsets.sign() * torch.where(distance <= _ALPHA, distance.round(), far)).long()


def buckets(cells_xy: Tensor) -> Tensor:
    """Return (L, L) bucket(i, j) = (g(row_i - row_j) + D) (2 D + 1) + g(col_i - col_j) + D."""
    index = piecewise_index(cells_xy[:, None] - cells_xy[None]) + _REACH
    return index[..., 1] * _SIDE + index[..., 0]


class RelativePosition(nn.Module):
    """One layer's table R, shared by the heads. It starts at zero, which is plain attention."""

    def __init__(self, head_width: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.zeros(head_width, _SIDE**2))
        self.scale = head_width**-0.5

    def forward(self, queries: Tensor, bucket: Tensor) -> Tensor:
        """Return q_i . R[:, bucket(i, j)] / sqrt(32), as (B, heads, L, L).

        Eq. 5 has the key here, but the authors use the query.
        """
        per_bucket = queries @ (self.table * self.scale)  # (B, heads, L, 81)
        return per_bucket.gather(3, bucket.expand(queries.shape[0], queries.shape[1], -1, -1))
