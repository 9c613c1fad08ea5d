"""U-Net, DeepLabV3+ and SegFormer from segmentation-models-pytorch, trained on swift's batches."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import segmentation_models_pytorch as smp
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError, first_line
from leafgauge.labels.sample import Sample
from leafgauge.methods.base import Batch, BatchMaker, Plan, Settings, normalised
from leafgauge.methods.baselines.pixel_method import PixelMethod
from leafgauge.methods.dice import dice
from leafgauge.methods.published import Pretrained, start_from
from leafgauge.methods.swift.canopy_batches import CanopyBatches
from leafgauge.methods.swift.leaf_batches import SwiftBatches
from leafgauge.methods.swift.settings import SwiftSettings


class LibrarySettings(Settings):
    network_fields = ("encoder",)

    encoder: str = "resnet18.a1_in1k"  # This is a timm name, or one of the library's own.
    pretrained: Pretrained = True
    crop: int = Field(default=192, ge=64, multiple_of=32)
    learning_rate: float = Field(default=1.5e-3, gt=0)


class SegformerSettings(LibrarySettings):
    encoder: str = "mit_b0"
    learning_rate: float = Field(default=4e-4, gt=0)


class _Network(nn.Module):
    def __init__(self, architecture: str, encoder: str, classes: int, *, pretrained: bool) -> None:
        super().__init__()
        is_own = encoder in smp.encoders.get_encoder_names()
        name, weights = (encoder, "imagenet") if is_own else (f"tu-{encoder}", True)
        self.model = smp.create_model(architecture, name, weights if pretrained else None, classes=classes)

    def forward(self, photos: Tensor) -> Tensor:
        return self.model(normalised(photos))


class _LibraryMethod(PixelMethod):
    architecture: ClassVar[str]
    kinds = ("leaf", "canopy")
    settings_type: ClassVar[type[Settings]] = LibrarySettings
    head = "network.model.segmentation_head.0"
    settings: LibrarySettings
    network: _Network

    def __init__(self, classes: Classes, settings: LibrarySettings) -> None:
        super().__init__(classes, settings)
        try:
            self.network = self._network(pretrained=False)
        except (RuntimeError, ValueError, TypeError) as error:
            reason = first_line(error).rstrip(".")
            raise LeafgaugeError(
                f"{self.architecture} can't use the encoder '{settings.encoder}': {reason}."
            ) from None

    def _network(self, *, pretrained: bool) -> _Network:
        return _Network(
            self.architecture, self.settings.encoder, len(self.classes.names), pretrained=pretrained
        )

    def load_published(self, init: Path | None) -> str:
        def load() -> None:
            self.network.load_state_dict(self._network(pretrained=True).state_dict())

        return (
            self.load_file(init)
            if init
            else start_from(self.settings.encoder, self.settings.pretrained, load)
        )

    def batch_maker(self, samples: Sequence[Sample]) -> BatchMaker:
        views = SwiftSettings(**self.settings.model_dump(include={"batch_size", "crop", "fine_width"}))
        return (
            CanopyBatches(samples, views)
            if self.kind == "canopy"
            else SwiftBatches(samples, self.classes, views)
        )

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        logits, targets, first = (
            self.network(batch["photos"]).float(),
            batch["class_maps"].long(),
            self.classes.first_disease,
        )
        lesion = logits.softmax(1)[:, first:].sum(1)
        return {
            "pixels": functional.cross_entropy(logits, targets),
            "dice": dice(lesion[None], (targets >= first)[None].float()),
        }

    def plan(self) -> Plan:
        optimizer = torch.optim.AdamW(self.parameters(), self.settings.learning_rate, fused=True)
        return Plan(optimizer, _cosine, epochs=60, clip_norm=5.0)


def _cosine(progress: float) -> float:
    # The first term is a short warm-up.
    return min(0.05 + 30 * progress, (1 + math.cos(math.pi * progress)) / 2)


class Unet(_LibraryMethod):
    architecture = "unet"


class DeepLabV3Plus(_LibraryMethod):
    architecture = "deeplabv3plus"


class Segformer(_LibraryMethod):
    architecture = "segformer"
    settings_type = SegformerSettings
