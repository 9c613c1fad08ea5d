"""Detection and pre-training on a frozen backbone's cached features, which makes a step far cheaper."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from leafgauge.methods.base import Batch, Plan, Task
from leafgauge.methods.ds_detr.detector import Detections, Detector
from leafgauge.methods.ds_detr.losses import detection_losses
from leafgauge.methods.ds_detr.patches import query_draws
from leafgauge.methods.ds_detr.presets import DsDetrSettings
from leafgauge.methods.ds_detr.pretext import UpDetr
from leafgauge.methods.instance_training import adamw_plan

# Each entry has a row for every photo: "features" (channels, h, w) and "boxes", with either the boxes'
# "labels" or, if they are those of patches, "patch_features".
Cache = dict[str, Any]


class CachedDetr(Task):
    """Trains DETR's classes and boxes alone, without masks or priors."""

    def __init__(self, class_count: int, settings: DsDetrSettings, channels: int) -> None:
        super().__init__()
        self.settings = settings
        self.detector = Detector(class_count, settings, channels)

    def forward(self, features: Tensor) -> Detections:
        return self.detector.detect([features.float()])

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        found = self(batch["features"])
        return detection_losses(found.logits, found.boxes, batch["labels"], batch["boxes"])[0]

    def plan(self) -> Plan:
        return adamw_plan(self, self.settings, self.settings.rate_of)


class CachedUpDetr(UpDetr):
    def stages(self, batch: Batch) -> list[Tensor]:
        return [batch["features"].float()]

    def patch_features(self, batch: Batch) -> Tensor:
        return batch["patch_features"].float()


@dataclass(frozen=True)
class CachedBatches:
    """Each photo comes from any of the `caches`, with the same chance."""

    caches: Sequence[Cache]
    batch_size: int

    def __call__(self, rng: np.random.Generator) -> Batch:
        caches = [self.caches[index] for index in rng.integers(len(self.caches), size=self.batch_size)]
        drawn = [(cache, rng.integers(len(cache["features"]))) for cache in caches]
        batch = {name: [cache[name][row] for cache, row in drawn] for name in caches[0]}
        return batch | {"features": torch.stack(batch["features"])}


@dataclass(frozen=True)
class CachedPatchBatches:
    cache: Cache
    rows: range
    settings: DsDetrSettings

    def __call__(self, rng: np.random.Generator) -> Batch:
        return self.of(rng.choice(self.rows, self.settings.batch_size), rng)

    def of(self, rows: np.ndarray, rng: np.random.Generator) -> Batch:
        patches = rng.permutation(self.cache["boxes"].shape[1])[: self.settings.patches]
        return {
            "features": self.cache["features"][rows],
            **{name: self.cache[name][rows][:, patches] for name in ("boxes", "patch_features")},
            **query_draws(len(rows), self.settings, rng),
        }
