"""swift's settings. docs/train.md explains them."""

from typing import Literal

from pydantic import Field

from leafgauge.methods.base import Settings


class SwiftSettings(Settings):
    network_fields = ("encoder", "width")

    encoder: str = "mobilenetv4_conv_small.e2400_r224_in1k"  # a timm name
    pretrained: bool = True
    # With another encoder or width than the bundled model's, the start is ImageNet either way.
    start: Literal["bundled", "imagenet"] = "bundled"
    width: int = Field(32, ge=8)
    crop: int = Field(192, ge=64, multiple_of=32)
    learning_rate: float = Field(2e-3, gt=0)
    encoder_rate_share: float = Field(0.5, ge=0)
    weight_decay: float = Field(0.05, ge=0)
    augmentation: float = Field(0.6, gt=0, le=2)
