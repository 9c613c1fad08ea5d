"""RDM's settings. docs/rdm.md explains them."""

from typing import Any, Literal, Self

from pydantic import Field

from leafgauge.methods.base import Settings
from leafgauge.methods.published import PAPER_VIT, Pretrained

CATBOOST = "catboost"
SMALL_NETWORK = "mobilenetv4_conv_small.e2400_r224_in1k"

_PAPER = {
    "classifier": PAPER_VIT,
    "batch_size": 8,
    # The paper's 3e-8 only works because its code clears gradients just once an epoch.
    "classifier_rate": 2e-5,
    "classifier_epochs": 50,
    "encoder": "vgg16.tv_in1k",
    "top_channels": None,
    "width": 64,
    "batch_norm": False,
    "renormalise": False,
    "crossentropy": 0,
    "auxiliary": 1,
    "groups_per_step": 1,
    "drawn_tiles": 16,
    "segmenter_rate": 1e-4,
    "encoder_rate": 1e-5,
    "frozen": True,
    "segmenter_epochs": 100,
    "schedule": "constant",
    "relight": 0,
}
_PAPER_SEGMENTERS: dict[str, dict[str, Any]] = {
    "gconet": {"encoder_rate": 1e-6},
    "gconet-plus": {"encoder": "vgg16_bn.tv_in1k", "encoder_rate": 0, "drawn_tiles": 26},
}
_TINY = {"tile": 64, "classifier": "test_resnet", "encoder": "test_resnet", "top_channels": 16, "width": 8}
_PRESETS: dict[str, dict[str, Any]] = {"paper": _PAPER, "tiny": _TINY | {"pretrained": False}}


class RdmSettings(Settings):
    network_fields = (
        "preset",
        "tile",
        "classifier",
        "segmenter",
        "encoder",
        "top_channels",
        "width",
        "batch_norm",
        "renormalise",
    )
    switch_fields = ("name_diseases",)
    presets = _PRESETS

    preset: Literal["laptop", "paper", "tiny"] = "laptop"
    size: None = None  # Tiles are cut at the photo's own resolution.
    pretrained: Pretrained = True
    tile: int = Field(default=224, ge=64, le=512, multiple_of=32)
    augment: bool = True
    balance: bool = True
    # This is off because a tile gets one name, which is wrong for any other disease in it.
    name_diseases: bool = False
    relight: float = Field(default=0.5, ge=0, le=2)
    schedule: Literal["decay", "constant"] = "decay"

    classifier: str = SMALL_NETWORK
    batch_size: int = Field(default=12, ge=2)
    classifier_rate: float | None = Field(default=None, gt=0)  # None chooses by the kind of network.
    classifier_epochs: float = Field(default=1.5, gt=0)

    segmenter: Literal["dcfm", "gconet", "gconet-plus"] = "dcfm"
    encoder: str = SMALL_NETWORK
    # The encoder's strides 16 and 32 are merged into this many channels. None takes stride 16 as it is.
    top_channels: int | None = Field(default=128, ge=8)
    width: int = Field(default=16, ge=8)
    batch_norm: bool = True
    renormalise: bool = True
    crossentropy: float = Field(default=4.0, ge=0)
    # This scales the losses of GCoNet and GCoNet+ that tell groups apart. At 1, their gradients drown those
    # of the masks in a network that hasn't been trained on COCO.
    auxiliary: float = Field(default=0.02, ge=0)
    group_size: int = Field(default=12, ge=1, le=32)
    across_photos: bool = False
    groups_per_step: int = Field(default=4, ge=1)
    drawn_tiles: int = Field(default=3, ge=1)  # At most this many tiles are drawn from a group.
    segmenter_rate: float = Field(default=2e-3, gt=0)
    encoder_rate: float = Field(default=5e-4, ge=0)
    frozen: bool = False  # If set, a pre-trained encoder learns only in its last convolution.
    segmenter_epochs: float = Field(default=12, gt=0)

    @property
    def positions(self) -> int:
        """The number of cells in a tile's top features, which have stride 16."""
        return (self.tile // 16) ** 2

    @classmethod
    def resolve(cls, given: dict[str, Any]) -> Self:
        if given.get("preset") == "paper":
            given = _PAPER_SEGMENTERS.get(str(given.get("segmenter")), {}) | given
        return super().resolve(given)
