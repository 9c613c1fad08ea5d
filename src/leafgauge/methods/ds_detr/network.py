"""The detector with its masks, and the graph that is exported from it."""

import torch
from torch import Tensor, nn

from leafgauge.core.classes import LEAF, Classes
from leafgauge.methods.ds_detr.boxes import corners
from leafgauge.methods.ds_detr.detector import Detections, Detector
from leafgauge.methods.ds_detr.disease_prior import DiseasePrior, with_disease_prior
from leafgauge.methods.ds_detr.mask_head import MaskHead
from leafgauge.methods.ds_detr.mask_priors import PixelPrior, box_prior, pixel_prior
from leafgauge.methods.ds_detr.presets import DsDetrSettings


class Network(nn.Module):
    def __init__(self, classes: Classes, settings: DsDetrSettings) -> None:
        super().__init__()
        self.detector = Detector(len(classes.names) - LEAF, settings)
        channels = self.detector.backbone.channels
        self.mask_head = MaskHead(settings, channels)
        self.box_prior = settings.box_prior
        self.disease_prior = (
            DiseasePrior(len(classes.diseases), channels[-1]) if settings.disease_prior else None
        )
        self.pixel_prior = None
        if settings.pixel_prior:
            self.pixel_prior = PixelPrior(len(classes.names), max(16, settings.width * 3 // 16), channels)

    def class_logits(self, found: Detections, pasted: Tensor | None = None) -> tuple[Tensor, Tensor | None]:
        """Return the class logits, with the disease prior if there is one, and that prior's verdict.

        A `pasted` photo mixes two photos' diseases, so a verdict on the whole would count against true spots.
        Its verdict is all zeros, which neither changes the logits nor teaches the prior.
        """
        if self.disease_prior is None:
            return found.logits, None
        verdict = self.disease_prior(found.stages[-1])
        if pasted is not None:
            verdict = verdict * ~pasted[:, None]
        return with_disease_prior(found.logits, verdict), verdict

    def pixels(self, found: Detections) -> Tensor | None:
        return self.pixel_prior(found.stages) if self.pixel_prior else None

    def masks(
        self, found: Detections, pixels: Tensor | None, photo: Tensor, query: Tensor, classes: Tensor
    ) -> Tensor:
        """Return (n, H/4, W/4) logits. The priors have their own losses, and take no gradient from here."""
        logits = self.mask_head(found, photo, query)
        if self.box_prior:
            sizes_wh = (found.grid.extent_wh * found.grid.stride).expand(found.memory.shape[0], -1)
            logits = logits + box_prior(found.boxes[-1].detach()[photo, query], sizes_wh[photo], logits)
        if pixels is not None:
            logits = logits + pixel_prior(pixels.detach(), photo, classes)
        return logits

    def forward(self, photo: Tensor, min_score: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Follow the `instances` contract of docs/formats.md.

        A query's score is that of its best real class, and there is no non-maximum suppression.
        """
        found = self.detector(photo)
        scores, labels = self.class_logits(found)[0][-1, 0].softmax(-1)[:, :-1].max(-1)
        # The best query always goes through, as ONNX's GroupNorm can't take an empty batch.
        kept = torch.nonzero(scores >= torch.minimum(min_score, scores.max()))[:, 0]
        classes = labels[kept] + LEAF
        masks = self.masks(found, self.pixels(found), torch.zeros_like(kept), kept, classes)
        return scores[kept], classes, corners(found.boxes[-1, 0][kept]).clamp(0, 1), masks
