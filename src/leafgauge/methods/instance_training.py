"""The settings and the optimiser that the instance methods share, so that they compare fairly."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Literal

import torch
from pydantic import Field
from torch import nn

from leafgauge.labels.sample import Sample
from leafgauge.methods.base import Plan, Settings
from leafgauge.methods.instance_views import Augmentation, Views
from leafgauge.methods.resnet import ResNetName

_WARM_UP = 0.03


class InstanceSettings(Settings):
    """The defaults are the laptop preset; `presets` holds what the others change."""

    network_fields: ClassVar[tuple[str, ...]] = ("preset", "backbone", "backbone_width")

    preset: Literal["laptop", "paper", "tiny"] = "laptop"
    batch_size: int = Field(2, ge=1)
    augmentation: Augmentation = "turns"
    copy_paste: bool = False

    pretrained: bool = True  # False starts from random weights, and downloads nothing.
    start: Literal["coco", "imagenet"] = "coco"
    backbone: ResNetName = "resnet50"
    backbone_width: int = Field(64, ge=8)
    frozen_stages: int = Field(3, ge=0, le=5)  # The stem counts as the first stage.

    backbone_rate: float = Field(3e-5, ge=0)
    new_rate: float = Field(1e-3, gt=0)  # Parts that the starting weights lack learn at this rate.
    weight_decay: float = Field(1e-4, ge=0)
    clip_norm: float = Field(0.1, gt=0)
    schedule: Literal["ramp", "step"] = "ramp"
    epochs: float = Field(30, gt=0)

    def views(self, samples: Sequence[Sample]) -> Views:
        """Return the source of views. Copy-paste changes half of them, as in the paper."""
        return Views(samples, self.batch_size, self.augmentation, 0.5 if self.copy_paste else 0.0)


def ramp(spent: float) -> float:
    """Warm up briefly, hold the full rate until half way, and then lower it linearly."""
    return max(0.02, min(spent / _WARM_UP, 1.0, 2 * (1 - spent)))


def step_at(share: float) -> Callable[[float], float]:
    return lambda spent: 1.0 if spent < share else 0.1


def adamw_plan(network: nn.Module, settings: InstanceSettings, rate_of: Callable[[str], float]) -> Plan:
    """`rate_of` gives the learning rate of a parameter, from its name."""
    groups: dict[float, list[nn.Parameter]] = {}
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            groups.setdefault(rate_of(name), []).append(parameter)
    optimizer = torch.optim.AdamW(
        [{"params": parameters, "lr": rate} for rate, parameters in groups.items()],
        weight_decay=settings.weight_decay,
        fused=True,
    )
    rate_factor = ramp if settings.schedule == "ramp" else step_at(0.8)
    return Plan(optimizer, rate_factor, settings.epochs, settings.clip_norm)


TINY: dict[str, Any] = {
    "batch_size": 4,
    "augmentation": "flips",
    "copy_paste": False,
    "pretrained": False,
    "backbone": "resnet18",
    "backbone_width": 8,
    "frozen_stages": 0,
    "backbone_rate": 1e-3,
    "new_rate": 2e-3,
}
PAPER: dict[str, Any] = {
    "size": 800,
    "batch_size": 4,
    "augmentation": "paper",
    "start": "imagenet",
    "frozen_stages": 2,
    "backbone_rate": 1e-5,
    "new_rate": 1e-4,
    "schedule": "step",
    "epochs": 100,
}
