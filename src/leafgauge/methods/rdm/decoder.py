"""The top-down decoder that DCFM and GCoNet share, and GCoNet+'s own."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from leafgauge.methods.rdm.encoder import resized

CONFIDENCE_GAIN = 300
_BRANCH_GAIN = 0.1
_FIRST_BLOCK_SCALE = 0.2
_FIRST_LOGIT = -3.0  # Lesions are only a few per cent of the pixels.


def kaiming(module: nn.Module, *, fan_out: bool = False) -> None:
    for layer in module.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear):
            nn.init.kaiming_normal_(
                layer.weight, mode="fan_out" if fan_out else "fan_in", nonlinearity="relu"
            )
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)


def _two(inputs: int, width: int, outputs: int, batch_norm: bool, kernel: int = 3) -> nn.Sequential:
    first, second = (
        nn.Conv2d(a, b, kernel, padding=kernel // 2) for a, b in ((inputs, width), (width, outputs))
    )
    if batch_norm:
        return nn.Sequential(
            first, nn.BatchNorm2d(width), nn.ReLU(inplace=True), second, nn.BatchNorm2d(outputs)
        )
    return nn.Sequential(first, nn.ReLU(inplace=True), second)


class Decoder(nn.Module):
    def __init__(
        self, top: int, skips: Sequence[int], width: int, *, batch_norm: bool, aligned: bool
    ) -> None:
        super().__init__()
        self._aligned = aligned
        self.top = _two(top, width, width, batch_norm, kernel=1)
        self.laterals = nn.ModuleList(_two(channels, width, width, batch_norm) for channels in skips)
        self.merges = nn.ModuleList(_two(width, width, width, batch_norm) for _ in skips)
        self.sides = nn.ModuleList(_two(width, width, width, batch_norm) for _ in skips)
        self.outputs = nn.ModuleList(nn.Conv2d(width, 1, 1) for _ in skips)
        kaiming(self)

    @torch.no_grad()
    def calm(self) -> None:
        """Start from the share of lesions that is usual, and not from saturated outputs."""
        for layer in self.outputs:
            weight, bias = layer.parameters()
            weight.zero_()
            bias.fill_(_FIRST_LOGIT)

    def forward(self, top: Tensor, skips: Sequence[Tensor]) -> list[Tensor]:
        """Return logits at each skip's resolution, from coarse to fine."""
        merged, logits = self.top(top), []
        for level, skip in enumerate(skips):
            merged = self.merges[level](
                resized(merged, skip.shape[2:], self._aligned) + self.laterals[level](skip)
            )
            logits.append(self.outputs[level](self.sides[level](merged).relu()).float())
        return logits


class PlusDecoder(nn.Module):
    """With VGG-16 and a width of 64, its blocks give 256, 256, 128, 64, 32 and 32 channels."""

    def __init__(self, top: int, skips: Sequence[int], width: int) -> None:
        super().__init__()
        channels = [4 * width, *(max(4, 4 * width >> level) for level in range(len(skips)))]
        self.channels = channels[-1]
        self.top = _two(top, width, channels[0], True)
        blocks: list[Any] = [_two(channels[i], width, channels[i + 1], True) for i in range(len(skips))]
        self.blocks = nn.ModuleList(blocks)
        self.laterals = nn.ModuleList(nn.Conv2d(a, b, 1) for a, b in zip(skips, channels[1:], strict=True))
        self.last = _two(self.channels, width, self.channels, True)
        # At first the blocks give noise, so they start well below the encoder's own features.
        kaiming(self.laterals)
        for block in blocks:
            nn.init.constant_(block[-1].weight, _FIRST_BLOCK_SCALE)

    def forward(self, top: Tensor, skips: Sequence[Tensor]) -> Tensor:
        merged = self.top(top)
        for block, lateral, skip in zip(self.blocks, self.laterals, skips, strict=True):
            merged = resized(block(merged), skip.shape[2:], True) + lateral(skip)
        return self.last(merged)


class ConfidenceEnhancement(nn.Module):
    """A probability map, measured against a learned map of thresholds.

    The logits are 75 times the difference between the two branches. From ordinary weights they would start at
    about ±50, and one step of Adam would move them by several units. So the branches start almost level, and
    a constant gain slows their last layers.
    """

    gain: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.probability, self.threshold = (
            nn.Sequential(*_two(channels, channels, channels, True), nn.ReLU(), nn.Conv2d(channels, 1, 1))
            for _ in range(2)
        )
        self.register_buffer("gain", torch.tensor(_BRANCH_GAIN))
        slope = CONFIDENCE_GAIN * _BRANCH_GAIN / 4  # A sigmoid's slope at 0 is a quarter.
        with torch.no_grad():
            for branch, logit in ((self.probability, _FIRST_LOGIT), (self.threshold, 0)):
                weight, bias = branch[-1].parameters()
                weight.div_(slope)
                bias.fill_(logit / slope)

    def forward(self, features: Tensor) -> Tensor:
        """Return logits, since the original's explicit exponential can overflow."""
        probability, threshold = (
            (self.gain * branch(features).float()).sigmoid() for branch in (self.probability, self.threshold)
        )
        return CONFIDENCE_GAIN * (probability - threshold)
