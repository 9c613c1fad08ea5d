"""The segmenters' encoder: any timm network with feature maps."""

import logging
from typing import Any

import timm
from torch import Tensor, nn
from torch.nn import functional

from leafgauge.core.errors import LeafgaugeError
from leafgauge.methods.base import normalised

logging.getLogger("timm").setLevel(logging.ERROR)  # timm would warn that the ImageNet classifier goes unused.


def resized(features: Tensor, size: Any, aligned: bool = False) -> Tensor:
    return functional.interpolate(features, size, mode="bilinear", align_corners=aligned)


def _reduction(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs))


class Encoder(nn.Module):
    """Gives the top features, at stride 16, and the finer ones from coarse to fine."""

    def __init__(self, name: str, top_channels: int | None) -> None:
        super().__init__()
        self.name = name
        try:
            self.backbone = self._backbone(pretrained=False)
            levels: Any = self.backbone.feature_info
            self._top = levels.reduction().index(16)
            channels = levels.channels()
            merged = channels[self._top], channels[self._top + 1]
        except (RuntimeError, ValueError, IndexError):
            raise LeafgaugeError(
                f"RDM can't use the encoder '{name}'. Give the timm name of a CNN, such as resnet18."
            ) from None
        self.skip_channels: list[int] = channels[: self._top][::-1]
        self.top_channels: int = top_channels or merged[0]
        self.merge = (
            nn.ModuleList(_reduction(each, top_channels) for each in merged) if top_channels else None
        )

    def _backbone(self, *, pretrained: bool) -> nn.Module:
        return timm.create_model(self.name, pretrained=pretrained, features_only=True)

    def load_published(self) -> None:
        self.backbone.load_state_dict(self._backbone(pretrained=True).state_dict())

    def last_convolution(self) -> nn.Module:
        """Return the backbone's last convolution, which is conv5_3 in VGG-16."""
        return [module for module in self.backbone.modules() if isinstance(module, nn.Conv2d)][-1]

    def features(self, pixels: Tensor) -> tuple[Tensor, list[Tensor]]:
        levels = self.backbone(pixels)
        top = levels[self._top]
        if self.merge:
            top = (self.merge[0](top) + resized(self.merge[1](levels[self._top + 1]), top.shape[2:])).relu()
        return top, levels[: self._top][::-1]

    def forward(self, tiles: Tensor) -> tuple[Tensor, list[Tensor]]:
        return self.features(normalised(tiles))
