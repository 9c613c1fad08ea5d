"""Where each token of a feature map lies, and DETR's absolute position encoding."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Grid:
    """The cells of one feature map. When no photo is padded, B is 1 and broadcasts over the batch."""

    stride: int
    cells_xy: Tensor  # (L, 2) column and row, from 0
    extent_wh: Tensor  # (B, 2) the unpadded photo, in cells
    position: Tensor  # (B, L, d) P
    padding: Tensor | None  # (B, 1, 1, L) to add to attention scores: -inf on padded cells


def cell_coordinates(maps: Tensor) -> Tensor:
    """Return the (h * w, 2) columns and rows of the cells of (..., h, w) maps."""
    rows, columns = (torch.arange(size, device=maps.device).float() for size in maps.shape[-2:])
    y, x = torch.meshgrid(rows, columns, indexing="ij")
    return torch.stack([x, y], -1).flatten(0, 1)


def grid_of(maps: Tensor, stride: int, sizes_wh: Tensor, *, padded: bool) -> Grid:
    """Build the grid of (B, d, h, w) `maps`, for photos of `sizes_wh` pixels."""
    cells_xy, extent_wh = cell_coordinates(maps), sizes_wh / stride
    padding = None
    if padded:
        outside = (cells_xy >= extent_wh[:, None]).any(-1)
        padding = torch.where(outside, -math.inf, 0.0)[:, None, None]
    position = sine_position(cells_xy, extent_wh.ceil(), int(maps.shape[1]))
    return Grid(stride, cells_xy, extent_wh, position, padding)


def sine_position(cells_xy: Tensor, counts_wh: Tensor, width: int) -> Tensor:
    """Compute Eq. 2 with positions scaled to 2 pi. Sines and cosines alternate, first of y and then of x."""
    turns = 2 * math.pi * (cells_xy + 1) / (counts_wh[:, None] + 1e-6)  # (B, L, 2)
    periods = 10000 ** (torch.arange(width // 4, device=cells_xy.device).float() / (width // 4))
    angles = turns.flip(-1)[..., None] / periods  # (B, L, 2, d/4)
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(2)


def tokens_of(maps: Tensor) -> Tensor:
    """Flatten (B, d, h, w) maps to (B, L, d) tokens."""
    return maps.flatten(2).transpose(1, 2)


def maps_of(tokens: Tensor, like: Tensor) -> Tensor:
    return tokens.transpose(1, 2).reshape(like.shape)
