"""DETR's mask head. Queries are independent here, so it runs on the matched or kept ones alone."""

import math
from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional as F

from leafgauge.methods.ds_detr.detector import Detections
from leafgauge.methods.ds_detr.layers import start_at, xavier_linear
from leafgauge.methods.ds_detr.presets import DsDetrSettings


def conv(inputs: int, outputs: int, size: int) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, outputs, size, padding=size // 2)
    start_at(layer, 0)
    nn.init.kaiming_uniform_(layer.weight, a=1)
    return layer


def norm_relu(channels: int) -> nn.Sequential:
    return nn.Sequential(nn.GroupNorm(math.gcd(8, channels), channels), nn.ReLU())


def conv_block(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(conv(inputs, outputs, 3), norm_relu(outputs))


class MaskHead(nn.Module):
    def __init__(self, settings: DsDetrSettings, channels: Sequence[int]) -> None:
        super().__init__()
        width, self.heads = settings.width, settings.heads
        self.width, self.amplified = width, settings.box_prior or settings.pixel_prior
        self.query, self.key = xavier_linear(width, width), xavier_linear(width, width)
        widths = [width + self.heads, width // 2, width // 4, width // 8, width // 16]  # 264, 128 ... 16
        self.first, self.first_norm = conv(widths[0], widths[0], 3), norm_relu(widths[0])
        self.blocks = nn.ModuleList(conv_block(*pair) for pair in pairwise(widths))
        self.laterals = nn.ModuleList(conv(channels[2 - step], widths[step + 1], 1) for step in range(3))
        self.last = conv(widths[-1], 1, 3)
        if self.amplified:
            start_at(self.last, 0)  # Masks start as the priors, which the head then corrects.

    def attention(self, found: Detections, photo: Tensor, query: Tensor) -> Tensor:
        """Return (n, heads, h, w) weights, from one softmax over all heads and cells together."""
        head_width = self.width // self.heads
        asking = self.query(found.states[-1][photo, query]).reshape(-1, 1, self.heads, head_width)
        keys = self.key(found.memory).reshape(found.memory.shape[0], -1, self.heads, head_width)
        scores = (asking * keys.index_select(0, photo)).sum(-1).transpose(1, 2).float() / head_width**0.5
        if found.grid.padding is not None:
            scores = scores + found.grid.padding[photo, 0]
        return scores.flatten(1).softmax(-1).reshape(-1, self.heads, *found.projected.shape[2:])

    def forward(self, found: Detections, photo: Tensor, query: Tensor) -> Tensor:
        """Return (n, H/4, W/4) logits, for n pairs of a photo's index and a query's."""
        attention = self.attention(found, photo, query)
        if self.amplified:  # Weights that sum to 1 are too small beside X to matter in a short run.
            attention = attention * found.memory.shape[1]
        # The first convolution of [X, attention] is split, as X's part is the same for all of a photo.
        of_photo, of_query = self.first.weight.split([self.width, self.heads], 1)
        maps = F.conv2d(found.projected, of_photo, self.first.bias, padding=1).index_select(0, photo)
        maps = self.blocks[0](self.first_norm(maps + F.conv2d(attention, of_query, padding=1)))
        for step, lateral in enumerate(self.laterals):  # C4, C3, C2
            detail = lateral(found.stages[2 - step]).index_select(0, photo)
            maps = self.blocks[step + 1](detail + F.interpolate(maps, scale_factor=2.0, mode="nearest"))
        return self.last(maps)[:, 0].float()
