"""UP-DETR pre-training: given patches of an unlabelled photo, say where each was cut from."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from leafgauge.core.errors import LeafgaugeError
from leafgauge.methods.base import Batch, BatchMaker, Plan, Task, normalised
from leafgauge.methods.ds_detr.detector import Detections, Detector
from leafgauge.methods.ds_detr.layers import Mlp, Standardiser, start_at
from leafgauge.methods.ds_detr.losses import matched_losses, reconstruction
from leafgauge.methods.ds_detr.matching import Pairs, match, match_in_blocks
from leafgauge.methods.ds_detr.patches import PatchBatches
from leafgauge.methods.ds_detr.presets import DsDetrSettings
from leafgauge.methods.ds_detr.weights import load_start
from leafgauge.methods.instance_training import adamw_plan, step_at

# The paper adds its switches after pre-training, and the backbone must stay as it is to give the targets.
_PLAIN_AND_FROZEN = {"smca": False, "irpe": False, "multi_scale": False, "frozen_stages": 5}


def patch_of_query(queries: int, patches: int) -> Tensor:
    """Return each query's patch, as (N,). The queries form one consecutive block for each patch."""
    return torch.arange(queries) * patches // queries


def block_mask(queries: int, patches: int) -> Tensor:
    """Return an (N, N) bias for the decoder's self-attention, so that patches can't see each other."""
    block = patch_of_query(queries, patches)
    return torch.where(block[:, None] == block, 0.0, -math.inf)


class UpDetr(Task):
    settings_type = DsDetrSettings
    blocks: Tensor
    patch_of_query: Tensor

    def __init__(self, settings: DsDetrSettings, cached_channels: int | None = None) -> None:
        super().__init__()
        queries, patches = settings.queries, settings.patches
        if patches > queries:
            raise LeafgaugeError(f"{queries} queries can't find {patches} patches. Set fewer patches.")
        self.settings = settings
        self.detector = Detector(1, settings.model_copy(update=_PLAIN_AND_FROZEN), cached_channels)
        channels = self.detector.channels[-1]
        self.standardiser = Standardiser(channels)
        self.patch_projection = nn.Linear(channels, settings.width)
        if settings.neutral_start:
            start_at(self.patch_projection, 0)
        self.rebuilder = Mlp(settings.width, settings.width, channels)
        self.register_buffer("blocks", block_mask(queries, patches), persistent=False)
        self.register_buffer("patch_of_query", patch_of_query(queries, patches), persistent=False)

    def load_published(self, init: Path | None) -> str:
        return load_start(self.detector, init)

    def batch_maker(self, photos: Sequence[np.ndarray]) -> BatchMaker:
        return PatchBatches(photos, self.settings)

    @torch.no_grad()
    def prepare(self, batches: Iterable[Batch]) -> None:
        """Fit the standardiser, since what all patches share would drown what tells them apart."""
        self.standardiser.fit(torch.cat([self.patch_features(batch).flatten(0, 1) for batch in batches]))

    def stages(self, batch: Batch) -> list[Tensor]:
        return self.detector.backbone(normalised(batch["photos"]))

    def patch_features(self, batch: Batch) -> Tensor:
        """Return the patches' pooled backbone features f, as (B, m, channels)."""
        patches = batch["patches"]
        maps = self.detector.backbone(normalised(patches.flatten(0, 1)))[-1]
        return maps.float().mean((2, 3)).unflatten(0, patches.shape[:2])

    def forward(self, batch: Batch, stages: list[Tensor], features: Tensor) -> Detections:
        """Query i is E_i + keep_i * Linear(f) of its block's patch."""
        hints = self.patch_projection(self.standardiser(features))[:, self.patch_of_query]
        # With `match_own_patch` no patch is dropped, since its queries could then only guess.
        if self.training and not self.settings.match_own_patch:
            hints = hints * batch["keep"][..., None]
        queries = self.detector.queries[batch["query_rows"]] + hints
        return self.detector.detect(stages, batch.get("sizes_wh"), queries, self.blocks)

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        features = self.patch_features(batch)
        return self.losses_of(self(batch, self.stages(batch), features), features, batch["boxes"])

    def losses_of(self, found: Detections, features: Tensor, true_boxes: Tensor) -> dict[str, Tensor]:
        terms, pairs = self.box_losses(found.logits, found.boxes, true_boxes)
        errors = reconstruction(self.rebuilder(pairs.of(found.states)), features.flatten(0, 1)[pairs.target])
        return terms | {"reconstruction": errors.mean(1).sum()}

    def box_losses(
        self, logits: Tensor, boxes: Tensor, true_boxes: Tensor
    ) -> tuple[dict[str, Tensor], Pairs]:
        """Return the class and box losses against (B, m, 4) `true_boxes`, and the matching behind them.

        UP-DETR lets any query take any patch. Queries that spread over the photo and ignore their patches
        then have a low loss, and a short run gets no further. `match_own_patch` rules that out.
        """
        labels = list(true_boxes.new_zeros(true_boxes.shape[:2], dtype=torch.int64))
        if self.settings.match_own_patch:
            pairs = match_in_blocks(logits, boxes, true_boxes, self.patch_of_query)
        else:
            pairs = match(logits, boxes, labels, list(true_boxes))
        return matched_losses(logits, boxes, labels, list(true_boxes), pairs), pairs

    def plan(self) -> Plan:
        plan = adamw_plan(self, self.settings, self.settings.rate_of)
        if self.settings.schedule == "step":
            plan = replace(plan, rate_factor=step_at(2 / 3))
        return replace(plan, epochs=self.settings.pretrain_epochs)

    def transferable(self) -> dict[str, Tensor]:
        """Return the detector's tensors without its class head, under their names in `DsDetr`."""
        tensors = self.detector.state_dict(prefix="network.detector.")
        return {name: value for name, value in tensors.items() if ".class_head." not in name}
