"""DS-DETR as the training loop sees it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from leafgauge.core.classes import LEAF, Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.sample import Sample
from leafgauge.methods.base import Batch, BatchMaker, Method, Plan
from leafgauge.methods.checkpoints import load_exactly, with_rows_by_name
from leafgauge.methods.ds_detr.batches import Batches
from leafgauge.methods.ds_detr.detector import Detector
from leafgauge.methods.ds_detr.disease_prior import disease_loss
from leafgauge.methods.ds_detr.losses import detection_losses, mask_losses
from leafgauge.methods.ds_detr.mask_priors import pixel_loss
from leafgauge.methods.ds_detr.network import Network
from leafgauge.methods.ds_detr.presets import DsDetrSettings
from leafgauge.methods.ds_detr.weights import SWITCHED_PARTS, fitted_queries, load_start
from leafgauge.methods.instance_targets import crowding_notes
from leafgauge.methods.instance_training import adamw_plan
from leafgauge.methods.instance_views import Views, photo_batch

_REFERENCE_HEAD = "network.detector.decoder.smca"
_ANCHORING_PHOTOS = 32


def check_queries(queries: int, classes: Classes) -> None:
    if queries < (needed := len(classes.names) - LEAF):
        raise LeafgaugeError(f"{queries} queries can't hold {needed} classes. Set more queries.")


class DsDetr(Method):
    output = "instances"
    settings_type = DsDetrSettings

    def __init__(self, classes: Classes, settings: DsDetrSettings) -> None:
        super().__init__(classes, settings)
        check_queries(settings.queries, classes)
        self.network = Network(classes, settings)
        self._needs_anchors = settings.smca and settings.neutral_start

    @property
    def max_instances(self) -> int:
        return self.settings.queries

    def load_published(self, init: Path | None) -> str:
        return load_start(self.network.detector, init)

    def load_pretrained(self, tensors: dict[str, Tensor]) -> str:
        return self._load(tensors, "the pre-training", "class_head", "mask_head")

    def load_trained(self, tensors: dict[str, Tensor], classes: Classes) -> str:
        old, new = classes.names, self.classes.names
        tensors = with_rows_by_name(tensors, self, "network.pixel_prior.classifier", old, new)
        old_verdicts, verdicts = old[LEAF:], new[LEAF:]  # The row of "leaf" stands for healthy.
        tensors = with_rows_by_name(tensors, self, "network.disease_prior.classifier", old_verdicts, verdicts)
        old, new = ((*names[LEAF:], names[0]) for names in (old, new))  # The row of "no object" comes last.
        tensors = with_rows_by_name(tensors, self, "network.detector.class_head", old, new)
        return self._load(tensors, "the trained model")

    def _load(self, tensors: dict[str, Tensor], source: str, *absent: str) -> str:
        count = self.settings.queries
        if (queries := "network.detector.queries") in tensors:
            tensors = tensors | {queries: fitted_queries(tensors[queries], count)}
        if (anchors := f"{_REFERENCE_HEAD}.anchors") in tensors:
            tensors = tensors | {anchors: tensors[anchors][torch.arange(count) % len(tensors[anchors])]}
        if f"{_REFERENCE_HEAD}.last.weight" in tensors:
            self._needs_anchors = False
        return load_exactly(self, tensors, source, (*SWITCHED_PARTS, "pixel_prior", "disease_prior", *absent))

    def batch_maker(self, samples: Sequence[Sample]) -> BatchMaker:
        return Batches(self.settings.views(samples), self.settings)

    @torch.no_grad()
    def prepare(self, samples: Sequence[Sample]) -> None:
        """Anchor each new SMCA reference point where its query's boxes lie on these photos without SMCA."""
        if not self._needs_anchors:
            return
        detector, rng = self.network.detector, np.random.default_rng(0)
        plain = Detector(len(self.classes.names) - LEAF, self.settings.model_copy(update={"smca": False}))
        plain.load_state_dict(detector.state_dict(), strict=False)
        plain.to(device := detector.queries.device).eval()
        views = Views(samples, 1, self.settings.augmentation)
        batches = (photo_batch(views(rng)) for _ in range(_ANCHORING_PHOTOS))
        found = (plain(**{name: value.to(device) for name, value in batch.items()}) for batch in batches)
        centres = torch.cat([each.boxes[-1, ..., :2] for each in found])
        assert detector.decoder.smca is not None
        detector.decoder.smca.anchors.copy_(centres.mean(0).logit(eps=0.01))

    def data_notes(self, samples: Sequence[Sample]) -> list[str]:
        return crowding_notes(samples, self.settings.queries, "queries", pasting=self.settings.copy_paste)

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        found = self.network.detector(batch["photos"], batch.get("sizes_wh"))
        class_logits, verdict = self.network.class_logits(found, batch["pasted"])
        terms, pairs = detection_losses(class_logits, found.boxes, batch["labels"], batch["boxes"])
        terms["class"] = self.settings.class_weight * terms["class"]
        if verdict is not None:
            terms["disease"] = disease_loss(verdict, batch["class_maps"])
        pixels = self.network.pixels(found)
        if pixels is not None:
            terms["pixels"] = pixel_loss(pixels, batch["class_maps"])
        masked = batch["masked"]
        if len(masked) == 0:
            return terms | dict.fromkeys(["mask_focal", "mask_dice"], found.logits.new_zeros(()))
        # No photo has more targets than queries, so pair number t is that of target t.
        photo, query = pairs.photo[-1, masked], pairs.query[-1, masked]
        logits = self.network.masks(found, pixels, photo, query, torch.cat(batch["labels"])[masked] + LEAF)
        return terms | mask_losses(logits, batch["masks"])

    def plan(self) -> Plan:
        return adamw_plan(self, self.settings, self.settings.rate_of)

    def graph(self) -> nn.Module:
        return self.network
