"""Mask R-CNN (He and colleagues, 2017), the DS-DETR paper's baseline, as the training loop sees it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torchvision.models.detection import maskrcnn_resnet50_fpn

from leafgauge.core.classes import LEAF, Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.sample import Sample
from leafgauge.methods.base import Batch, BatchMaker, Method, Plan
from leafgauge.methods.baselines.mask_rcnn_network import MaskRcnnSettings, Network
from leafgauge.methods.checkpoints import (
    COCO_DETR_BACKBONE,
    Tensors,
    load_exactly,
    misfit,
    starting_weights,
    under,
    with_rows_by_name,
)
from leafgauge.methods.instance_targets import crowding_notes, instance_targets
from leafgauge.methods.instance_training import adamw_plan
from leafgauge.methods.instance_views import Views, photo_batch
from leafgauge.methods.published import RANDOM

_CLASS_LAYERS = ("box_predictor.cls_score", "box_predictor.bbox_pred", "mask_predictor.mask_fcn_logits")


@dataclass(frozen=True)
class Batches:
    """The photos, and their `targets` as torchvision takes them."""

    views: Views
    limit: int

    def __call__(self, rng: np.random.Generator) -> Batch:
        views = self.views(rng)
        targets = [
            {
                "labels": torch.from_numpy(each.classes),
                "boxes": torch.from_numpy(each.boxes_xyxy),
                "masks": torch.from_numpy(each.masks()),
            }
            for each in (instance_targets(view, self.limit) for view in views)
        ]
        return {"photos": photo_batch(views)["photos"], "targets": targets}


class MaskRcnn(Method):
    output = "instances"
    settings_type = MaskRcnnSettings

    def __init__(self, classes: Classes, settings: MaskRcnnSettings) -> None:
        super().__init__(classes, settings)
        if settings.detections < (needed := len(classes.names) - LEAF):
            raise LeafgaugeError(f"{settings.detections} detections can't hold {needed} classes. Set more.")
        self.network = Network(len(classes.names), settings)

    @property
    def max_instances(self) -> int:
        return self.settings.detections

    def load_published(self, init: Path | None) -> str:
        if init is None and not self.settings.pretrained:
            return RANDOM
        source, published = starting_weights(init, self.settings.start, self.settings.backbone)
        if under("roi_heads.", published):
            return self._load_torchvision(published, source)
        return self.network.backbone.load_published(under(COCO_DETR_BACKBONE, published) or published, source)

    def _load_torchvision(self, published: Tensors, source: str) -> str:
        if self.settings.width != 256:
            raise LeafgaugeError(f"{source} is a Mask R-CNN of full width. Add --set width=256 to use it.")
        original = maskrcnn_resnet50_fpn(weights=None, weights_backbone=None)
        try:
            original.load_state_dict(published)  # Loading brings the names in older files up to date.
        except RuntimeError:
            raise misfit(source, "it is not torchvision's maskrcnn_resnet50_fpn for COCO") from None
        tensors = {name.removeprefix("backbone."): value for name, value in original.state_dict().items()}
        # torchvision runs these weights with no epsilon in BatchNorm.
        backbone = self.network.backbone.converted(under("body.", tensors), source, eps=0.0)
        left_out = ("body.", *(f"roi_heads.{layer}" for layer in _CLASS_LAYERS))
        tensors = {name: value for name, value in tensors.items() if not name.startswith(left_out)}
        tensors |= {f"backbone.{name}": value for name, value in backbone.items()}
        return load_exactly(self.network, tensors, source, [layer.split(".")[1] for layer in _CLASS_LAYERS])

    def load_trained(self, tensors: dict[str, Tensor], classes: Classes) -> str:
        for layer in _CLASS_LAYERS:
            path = f"network.roi_heads.{layer}"
            tensors = with_rows_by_name(tensors, self, path, classes.names, self.classes.names)
        return load_exactly(self, tensors, "the trained model")

    def batch_maker(self, samples: Sequence[Sample]) -> BatchMaker:
        return Batches(self.settings.views(samples), self.max_instances)

    def data_notes(self, samples: Sequence[Sample]) -> list[str]:
        return crowding_notes(samples, self.max_instances, "detections", pasting=self.settings.copy_paste)

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        sizes_hw = [tuple(target["masks"].shape[1:]) for target in batch["targets"]]
        return self.network.losses(batch["photos"], sizes_hw, batch["targets"])

    def plan(self) -> Plan:
        return adamw_plan(self, self.settings, self.settings.rate_of)

    def graph(self) -> nn.Module:
        return self.network
