"""UP-DETR pre-training: given patches of an unlabelled photo, say where each was cut from."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from leafgauge.core.errors import LeafgaugeError
from leafgauge.methods.base import Batch, BatchMaker, Plan, Task, normalised
from leafgauge.methods.ds_detr.detector import Detections, Detector
from leafgauge.methods.ds_detr.layers import Mlp, start_at
from leafgauge.methods.ds_detr.losses import detection_losses, reconstruction
from leafgauge.methods.ds_detr.patches import MARGIN_PX, PatchBatches
from leafgauge.methods.ds_detr.presets import DsDetrSettings
from leafgauge.methods.ds_detr.weights import load_start
from leafgauge.methods.instance_training import adamw_plan, step_at

# The paper adds its switches after pre-training, and the backbone must stay as it is to give the targets.
_PLAIN_AND_FROZEN = {"smca": False, "irpe": False, "multi_scale": False, "frozen_stages": 5}


def patch_of_query(queries: int, patches: int) -> Tensor:
    """(N,): the queries form m consecutive blocks, one for each patch."""
    return torch.arange(queries) * patches // queries


def block_mask(queries: int, patches: int) -> Tensor:
    """(N, N) to add to the decoder's self-attention, so that patches can't see each other."""
    block = patch_of_query(queries, patches)
    return torch.where(block[:, None] == block, 0.0, -math.inf)


class UpDetr(Task):
    settings_type = DsDetrSettings
    blocks: Tensor
    patch_of_query: Tensor

    def __init__(self, settings: DsDetrSettings) -> None:
        super().__init__()
        queries, patches = settings.queries, settings.patches
        if patches > queries:
            raise LeafgaugeError(f"{queries} queries can't find {patches} patches. Set fewer patches.")
        self.settings = settings
        self.detector = Detector(1, settings.model_copy(update=_PLAIN_AND_FROZEN))
        channels = self.detector.backbone.channels[-1]
        self.patch_projection = nn.Linear(channels, settings.width)
        if settings.neutral_start:
            start_at(self.patch_projection, 0)
        self.rebuilder = Mlp(settings.width, settings.width, channels)
        self.register_buffer("blocks", block_mask(queries, patches), persistent=False)
        self.register_buffer("patch_of_query", patch_of_query(queries, patches), persistent=False)

    def load_published(self, init: Path | None) -> str:
        return load_start(self.detector, init)

    def batch_maker(self, photos: Sequence[np.ndarray]) -> BatchMaker:
        usable = [photo for photo in photos if min(photo.shape[:2]) > 2 * MARGIN_PX]
        if not usable:
            raise LeafgaugeError(f"No photo is over {2 * MARGIN_PX} pixels a side. Give larger photos.")
        return PatchBatches(usable, self.settings)

    def forward(self, batch: Batch) -> tuple[Detections, Tensor]:
        """Query i is E_i + keep_i * Linear(f) of its block's patch. Also gives f, as (B * m, channels)."""
        patches = batch["patches"]
        features = self.detector.backbone(normalised(patches.flatten(0, 1)))[-1].float().mean((2, 3))
        hints = self.patch_projection(features).unflatten(0, patches.shape[:2])[:, self.patch_of_query]
        if self.training:
            hints = hints * batch["keep"][..., None]
        queries = self.detector.queries[batch["query_rows"]] + hints
        return self.detector(batch["photos"], batch.get("sizes_wh"), queries, self.blocks), features

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        found, features = self(batch)
        labels = [boxes.new_zeros(len(boxes), dtype=torch.int64) for boxes in batch["boxes"]]
        terms, pairs = detection_losses(found.logits, found.boxes, labels, batch["boxes"])
        errors = reconstruction(self.rebuilder(pairs.of(found.states)), features[pairs.target])
        return terms | {"reconstruction": errors.sum() / len(features)}

    def plan(self) -> Plan:
        plan = adamw_plan(self, self.settings, self.settings.rate_of)
        if self.settings.schedule == "step":
            plan = replace(plan, rate_factor=step_at(2 / 3))
        return replace(plan, epochs=self.settings.pretrain_epochs)

    def transferable(self) -> dict[str, Tensor]:
        """The detector without its class head, under the names that it has in `DsDetr`."""
        tensors = self.detector.state_dict(prefix="network.detector.")
        return {name: value for name, value in tensors.items() if ".class_head." not in name}
