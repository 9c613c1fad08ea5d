"""DS-DETR's switches, sizes and presets."""

from typing import Any, ClassVar, Self

from pydantic import Field, model_validator

from leafgauge.methods.instance_training import PAPER, TINY, InstanceSettings


class DsDetrSettings(InstanceSettings):
    network_fields = (
        *InstanceSettings.network_fields,
        *("width", "heads", "hidden", "encoder_layers", "decoder_layers", "queries"),
    )
    switch_fields = (
        *("smca", "irpe", "multi_scale", "finest_stride"),
        *("neutral_start", "box_prior", "pixel_prior", "disease_prior"),
    )
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "paper": PAPER
        | {
            "copy_paste": True,
            "smca": True,
            "irpe": True,
            "neutral_start": False,
            "box_prior": False,
            "pixel_prior": False,
            "disease_prior": False,
            "class_weight": 1.0,
            "masks_per_step": None,
            "finest_stride": 16,
            "dropout": 0.1,
            "switch_rate": 1e-4,
            "patch_px": 128,
            "match_own_patch": False,
            "pretrain_epochs": 300,
        },
        "tiny": TINY
        | {
            "smca": True,
            "irpe": True,
            "width": 64,
            "heads": 4,
            "hidden": 128,
            "encoder_layers": 1,
            "decoder_layers": 2,
            "queries": 10,
            "backbone_rate": 3e-4,
            "rate": 7e-4,
            "switch_rate": 1e-3,
            "patches": 5,
            "patch_px": 32,
        },
    }

    # These are the paper's improvements, beside `copy_paste` and pre-training, and its future work.
    # They are meant for a transformer with random weights, whereas the default starts from COCO's.
    smca: bool = False
    irpe: bool = False
    multi_scale: bool = False

    # These additions of ours help short runs. The paper preset has none of them.
    neutral_start: bool = True  # New parts start with weights that disturb the loaded network little.
    box_prior: bool = True
    pixel_prior: bool = True
    disease_prior: bool = True
    # The class loss weighs more, since scores are the slowest thing to learn.
    class_weight: float = Field(2.0, gt=0)
    masks_per_step: int | None = Field(48, ge=1)  # This bounds memory. None trains every target's mask.

    width: int = Field(256, ge=32, multiple_of=16)
    heads: int = Field(8, ge=1)
    hidden: int = Field(2048, ge=1)
    encoder_layers: int = Field(6, ge=1)
    decoder_layers: int = Field(6, ge=1)
    queries: int = Field(100, ge=1)
    finest_stride: int = 8  # `multi_scale` uses this stride and the next two.
    dropout: float = Field(0.0, ge=0, lt=1)

    rate: float = Field(1e-4, gt=0)  # The transformer and the box head learn at this rate.
    switch_rate: float = Field(3e-4, gt=0)  # SMCA, iRPE and multi-scale learn at this rate.

    patches: int = Field(10, ge=1)  # Pre-training cuts this many from each photo.
    patch_px: int = Field(64, ge=32)
    match_own_patch: bool = True  # If set, a query may find only the patch that it was given.
    query_shuffle: bool = False
    pretrain_epochs: float = Field(5, gt=0)

    @model_validator(mode="after")
    def _sizes_fit(self) -> Self:
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        if self.finest_stride not in (8, 16):
            raise ValueError("finest_stride must be 8 or 16")
        return self

    @property
    def strides(self) -> tuple[int, ...]:
        return tuple(self.finest_stride * 2**level for level in range(3)) if self.multi_scale else (32,)

    def rate_of(self, parameter_name: str) -> float:
        path = set(parameter_name.split("."))
        if "backbone" in path:
            return self.backbone_rate
        if "gate" in path and self.neutral_start:
            return 30 * self.switch_rate  # A gate is a single number that has to travel from 0 to about 1.
        if path & {"smca", "irpe", "multi_scale"}:
            return self.switch_rate
        return self.rate if "detector" in path and "class_head" not in path else self.new_rate
