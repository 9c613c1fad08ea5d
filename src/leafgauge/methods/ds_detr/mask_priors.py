"""Two terms added to a query's mask logits, so that masks are usable within a short run. Not in the paper.

The box prior says where the instance is, and the pixel prior which pixels there are leaf or lesion.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from leafgauge.core.classes import LEAF
from leafgauge.methods.dice import dice
from leafgauge.methods.ds_detr.mask_head import conv, conv_block

_FIRST_DISEASE = LEAF + 1
_PIXEL_WEIGHT = 5


def box_prior(boxes_cxcywh: Tensor, sizes_wh: Tensor, like: Tensor) -> Tensor:
    """Return (n, h, w) logits at stride 4 that are 0 in each box and fall outside, faster if it is small."""
    falls = []
    for axis, cells in enumerate([like.shape[2], like.shape[1]]):
        size_px = sizes_wh[:, axis, None]
        centre_px, side_px = boxes_cxcywh[:, axis, None] * size_px, boxes_cxcywh[:, axis + 2, None] * size_px
        cell_px = 4 * torch.arange(cells, device=like.device).float() + 2
        falls.append(((cell_px - centre_px).abs() - side_px / 2).relu() / (side_px / 16 + 1))
    return -(falls[0][:, None, :] + falls[1][:, :, None])


class PixelPrior(nn.Module):
    """A light top-down classifier of pixels, run once per photo and taught by every labelled pixel."""

    def __init__(self, class_count: int, width: int, channels: Sequence[int]) -> None:
        super().__init__()
        self.laterals = nn.ModuleList(conv(count, width, 1) for count in reversed(channels))
        self.blocks = nn.ModuleList(conv_block(width, width) for _ in channels)
        self.classifier = conv(width, class_count, 1)

    def forward(self, stages: Sequence[Tensor]) -> Tensor:
        """Return (B, classes, H/4, W/4) log probabilities, the background included."""
        maps = None
        for stage, lateral, block in zip(reversed(stages), self.laterals, self.blocks, strict=True):
            detail = lateral(stage)
            if maps is not None:
                detail = detail + F.interpolate(maps, scale_factor=2.0, mode="bilinear")
            maps = block(detail)
        return self.classifier(maps).float().log_softmax(1)


def pixel_prior(pixels: Tensor, photo: Tensor, classes: Tensor) -> Tensor:
    """Return (n, h, w) logits of "leaf, with its lesions" for a leaf, and of "lesion" for a spot."""
    odds = [
        pixels[:, first:].logsumexp(1) - pixels[:, :first].logsumexp(1) for first in (LEAF, _FIRST_DISEASE)
    ]
    return torch.stack(odds, 1)[photo, (classes != LEAF).long()]


def pixel_loss(pixels: Tensor, class_maps: Tensor) -> Tensor:
    """Add cross-entropy and the batch's lesion dice, both against each cell's share of every class."""
    values = torch.arange(pixels.shape[1], device=pixels.device).view(-1, 1, 1)
    shares = F.avg_pool2d((class_maps[:, None] == values).float(), 4)
    lesions = [each[:, _FIRST_DISEASE:].sum(1)[None] for each in (pixels.exp(), shares)]
    return _PIXEL_WEIGHT * (dice(*lesions) - (shares * pixels).sum(1).mean())
