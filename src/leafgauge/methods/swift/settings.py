"""swift's settings. docs/reference/training.md explains them."""

from typing import Any, Literal

from pydantic import Field

from leafgauge.methods.base import Settings

# Trained on fewer photos, the encoder forgets the kinds of lesion that they happen to lack.
_FEWEST_FOR_ENCODER = 20


class SwiftSettings(Settings):
    network_fields = ("encoder", "width")

    encoder: str = "mobilenetv4_conv_small.e2400_r224_in1k"  # This is a timm name.
    pretrained: bool = True
    # With another encoder or width than the bundled model's, the start is ImageNet either way.
    start: Literal["bundled", "imagenet"] = "bundled"
    width: int = Field(default=32, ge=8)
    crop: int = Field(default=192, ge=64, multiple_of=32)
    learning_rate: float = Field(default=2e-3, gt=0)
    encoder_rate_share: float = Field(default=0.5, ge=0)
    # Set this for few photos, which would pull the batch norms' statistics away from all that was learned.
    frozen_norms: bool = False
    weight_decay: float = Field(default=0.05, ge=0)
    # This share of the Dice loss counts every photo alike, which favours small lesions.
    per_photo: float = Field(default=0.0, ge=0, le=1)
    replaced: float = Field(default=0.15, ge=0, le=1)  # This share of the leaves gets another background.
    # This share of a batch repeats its other photos, for the loss between two views.
    twins: float = Field(default=0.0, ge=0, le=0.5)
    augmentation: float = Field(default=0.6, gt=0, le=2)
    int8: bool = True  # Export the encoder in int8, if that keeps its answers.


def fine_tuning_settings(photos: int) -> dict[str, Any]:
    """Return the settings with which a few photos adjust a trained model without replacing what it knows."""
    settings = {"learning_rate": 3e-4, "frozen_norms": True}
    return settings | {"encoder_rate_share": 0} if photos < _FEWEST_FOR_ENCODER else settings
