"""A timm encoder, a narrow top-down decoder, and a half-resolution step for small spots."""

import logging
from pathlib import Path
from typing import NamedTuple

import timm
from torch import Tensor, nn
from torch.nn import functional

from leafgauge.methods.base import normalised

logging.getLogger("timm").setLevel(logging.ERROR)  # timm would warn that the ImageNet classifier goes unused.

_STRIDES = (4, 8, 16, 32)
_DETAIL_CHANNELS = 16


def _unit(inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _enlarged(features: Tensor, factor: int = 2) -> Tensor:
    return functional.interpolate(features, scale_factor=factor, mode="bilinear")


def make_encoder(name: str, *, pretrained: bool, file: Path | None = None) -> nn.Module:
    return timm.create_model(
        name,
        pretrained=pretrained,
        pretrained_cfg_overlay={"file": str(file)} if file else None,
        features_only=True,
        out_indices=(-4, -3, -2, -1),
    )


class SwiftOutputs(NamedTuple):
    tissue: Tensor  # (B, 2, H/2, W/2) logits of leaf and of lesion
    diagnosis: Tensor  # (B, 1 + diseases, H/8, W/8) logits
    deepest: Tensor  # (B, C, H/32, W/32) features of the encoder's last stage
    contact: Tensor  # (B, H/4, W/4) logits of lying where one leaf meets another


class _ContactHead(nn.Module):
    """Finds where leaves meet. It needs its own layers, since an edge on another leaf looks like a midrib."""

    def __init__(self, c4: int, width: int) -> None:
        super().__init__()
        self.wide = nn.Conv2d(width, _DETAIL_CHANNELS, 3, padding=1)
        self.narrow = nn.Conv2d(c4, _DETAIL_CHANNELS, 1)
        self.merge = nn.Conv2d(_DETAIL_CHANNELS, _DETAIL_CHANNELS, 3, padding=1)
        self.logit = nn.Conv2d(_DETAIL_CHANNELS, 1, 1)
        nn.init.constant_(self.logit.bias, -3)  # type: ignore[arg-type]

    def forward(self, f4: Tensor, d8: Tensor, d4: Tensor) -> Tensor:
        features = functional.relu(self.narrow(f4) + _enlarged(self.wide(d8)) + d4)
        return self.logit(functional.relu(self.merge(features)))[:, 0]


class SwiftNetwork(nn.Module):
    """Leaf, lesion and disease have separate outputs, so a new set of diseases keeps the other two."""

    def __init__(self, encoder: str, width: int, diseases: int) -> None:
        super().__init__()
        self.encoder = make_encoder(encoder, pretrained=False)
        levels = self.encoder.feature_info
        if tuple(levels.reduction()) != _STRIDES:  # type: ignore[union-attr,operator]
            raise ValueError(f"its features don't have the strides {_STRIDES}")
        c4, c8, c16, c32 = levels.channels()  # type: ignore[union-attr,operator]
        # The coarse levels get the most channels, since their pixels are few.
        self.top = _unit(c32, 2 * width)
        self.lateral16, self.merge16 = _unit(c16, 2 * width), _unit(2 * width, width, 3)
        self.lateral8, self.merge8 = _unit(c8, width), _unit(width, width, 3)
        self.lateral4 = _unit(c4, width)
        self.merge4 = nn.Sequential(_unit(width, width, 3, groups=width), _unit(width, _DETAIL_CHANNELS))
        self.detail = _unit(3, _DETAIL_CHANNELS, 3, stride=2)
        self.merge2 = _unit(_DETAIL_CHANNELS, _DETAIL_CHANNELS)
        self.tissue4 = nn.Conv2d(_DETAIL_CHANNELS, 2, 1)
        self.tissue2 = nn.Conv2d(_DETAIL_CHANNELS, 2, 1)
        self.diagnosis32 = nn.Conv2d(c32, 1 + diseases, 1)
        self.diagnosis8 = nn.Conv2d(width, 1 + diseases, 1)
        self.contact = _ContactHead(c4, width)

    def forward(self, photos: Tensor) -> SwiftOutputs:
        """Run the network on (B, H, W, 3) uint8 photos."""
        pixels = normalised(photos)
        f4, f8, f16, f32 = self.encoder(pixels)
        d16 = self.merge16(self.lateral16(f16) + _enlarged(self.top(f32)))
        d8 = self.merge8(self.lateral8(f8) + _enlarged(d16))
        d4 = self.merge4(self.lateral4(f4) + _enlarged(d8))
        d2 = self.merge2(self.detail(pixels) + _enlarged(d4))
        tissue = self.tissue2(d2) + _enlarged(self.tissue4(d4))
        diagnosis = self.diagnosis8(d8) + _enlarged(self.diagnosis32(f32), 4)
        return SwiftOutputs(tissue, diagnosis, f32, self.contact(f4, d8, d4))
