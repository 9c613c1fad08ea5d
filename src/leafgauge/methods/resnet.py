"""timm's ResNet with frozen BatchNorm: the backbone of the instance methods."""

from itertools import pairwise
from typing import Any, Literal

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from leafgauge.methods.checkpoints import Tensors, load_exactly, misfit

ResNetName = Literal["resnet18", "resnet34", "resnet50", "resnet101"]


class FrozenNormConv(nn.Module):
    """A convolution and its frozen BatchNorm as one operation: the weights are scaled, not the maps."""

    scale: Tensor
    shift: Tensor

    def __init__(self, conv: nn.Conv2d) -> None:
        super().__init__()
        self.weight, self.stride, self.padding = conv.weight, conv.stride, conv.padding
        self.register_buffer("scale", torch.ones(conv.out_channels, 1, 1, 1))
        self.register_buffer("shift", torch.zeros(conv.out_channels))

    def forward(self, maps: Tensor) -> Tensor:
        return F.conv2d(maps, self.weight * self.scale, self.shift, self.stride, self.padding)


class ResNet(nn.Module):
    """Gives C2 to C5, at strides 4 to 32. The first `frozen_stages`, counting the stem, never train."""

    def __init__(self, name: ResNetName, frozen_stages: int, width: int = 64) -> None:
        super().__init__()
        widths = tuple(width * 2**stage for stage in range(4))
        body: Any = timm.create_model(name, features_only=True, out_indices=(1, 2, 3, 4), channels=widths)
        self.body = body
        self.channels: list[int] = body.feature_info.channels()
        self._norm_of: dict[str, str] = {}
        for path, parent in list(self.body.named_modules()):
            for (conv_name, conv), (norm_name, norm) in pairwise(list(parent.named_children())):
                if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                    setattr(parent, conv_name, FrozenNormConv(conv))
                    setattr(parent, norm_name, nn.Identity())
                    prefix = f"{path}." if path else ""
                    self._norm_of[prefix + conv_name] = prefix + norm_name
        for stage in ["conv1", "layer1", "layer2", "layer3", "layer4"][:frozen_stages]:
            body[stage].requires_grad_(False)

    def forward(self, images: Tensor) -> list[Tensor]:
        return self.body(images)

    def converted(self, published: Tensors, source: str, eps: float = 1e-5) -> Tensors:
        """Convert a ResNet with timm's or torchvision's names to this module's state dict."""
        left = {name.removeprefix("module."): value.float() for name, value in published.items()}
        tensors = {}
        try:
            for conv, norm in self._norm_of.items():
                scale = left.pop(f"{norm}.weight") * (left.pop(f"{norm}.running_var") + eps).rsqrt()
                tensors[f"body.{conv}.weight"] = left.pop(f"{conv}.weight")
                tensors[f"body.{conv}.scale"] = scale.view(-1, 1, 1, 1)
                shift = left.pop(f"{norm}.bias") - scale * left.pop(f"{norm}.running_mean")
                tensors[f"body.{conv}.shift"] = shift
        except KeyError as error:
            raise misfit(source, f"the ResNet tensor {error} is missing") from None
        # A leftover head (ImageNet's classifier, SwAV's projection) is harmless, but leftover layers mean
        # that the weights are of a deeper network.
        if deeper := [name for name in left if name.startswith("layer") and name.endswith(".weight")]:
            raise misfit(source, f"the ResNet has more layers, such as {deeper[0]!r}")
        return tensors

    def load_published(self, published: Tensors, source: str) -> str:
        return "the backbone alone, " + load_exactly(self, self.converted(published, source), source)
