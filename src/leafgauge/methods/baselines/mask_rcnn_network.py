"""torchvision's Mask R-CNN on our ResNet, sized for small photos, and the graph that is exported from it."""

from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn
from torchvision.models.detection import MaskRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.mask_rcnn import MaskRCNNHeads, MaskRCNNPredictor
from torchvision.ops import FeaturePyramidNetwork
from torchvision.ops.feature_pyramid_network import LastLevelMaxPool

from leafgauge.methods.base import normalised
from leafgauge.methods.instance_training import PAPER, TINY, InstanceSettings
from leafgauge.methods.resnet import ResNet

_MASK_STRIDE = 2
_OUTSIDE_LOGIT = -10.0


class MaskRcnnSettings(InstanceSettings):
    network_fields = (*InstanceSettings.network_fields, "width", "smallest_anchor_px")
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "paper": PAPER | {"width": 256, "smallest_anchor_px": 32, "proposals": 1000, "regions": 512},
        "tiny": TINY | {"width": 16, "proposals": 30, "regions": 24, "detections": 10},
    }

    width: int = Field(96, ge=8)  # The pyramid and the heads, which start untrained, have this many channels.
    smallest_anchor_px: int = Field(16, ge=4)  # The size doubles at each of the five levels.
    proposals: int = Field(150, ge=1)  # Each photo gets this many, and twice as many in training.
    # This many proposals are trained per photo, up to a quarter of them on objects.
    regions: int = Field(64, ge=4)
    detections: int = Field(100, ge=1)

    def rate_of(self, parameter_name: str) -> float:
        return self.backbone_rate if "backbone" in parameter_name.split(".") else self.new_rate


class Network(nn.Module):
    """Holds torchvision's parts without its resizing: photos come at the working scale already."""

    def __init__(self, class_count: int, settings: MaskRcnnSettings) -> None:
        super().__init__()
        width, proposals = settings.width, settings.proposals
        self.backbone = ResNet(settings.backbone, settings.frozen_stages, settings.backbone_width)
        self.fpn = FeaturePyramidNetwork(self.backbone.channels, width, LastLevelMaxPool())
        self.fpn.out_channels = width
        anchors = tuple((settings.smallest_anchor_px * 2**level,) for level in range(5))
        parts = MaskRCNN(
            self.fpn,
            rpn_anchor_generator=AnchorGenerator(anchors, ((0.5, 1.0, 2.0),) * 5),
            rpn_pre_nms_top_n_train=2 * proposals,
            rpn_post_nms_top_n_train=2 * proposals,
            rpn_pre_nms_top_n_test=proposals,
            rpn_post_nms_top_n_test=proposals,
            box_head=TwoMLPHead(width * 7**2, 4 * width),
            box_predictor=FastRCNNPredictor(4 * width, class_count),
            box_batch_size_per_image=settings.regions,
            box_score_thresh=0.0,  # `forward` applies `min_score` instead.
            box_detections_per_img=settings.detections,
            mask_head=MaskRCNNHeads(width, (width,) * 4, 1),
            mask_predictor=MaskRCNNPredictor(width, width, class_count),
        )
        self.rpn, self.roi_heads = parts.rpn, parts.roi_heads

    def pyramid(self, images: Tensor) -> dict[str, Tensor]:
        levels = self.fpn({str(level): maps for level, maps in enumerate(self.backbone(images))})
        return {name: maps.float() for name, maps in levels.items()}

    def losses(
        self, photos: Tensor, sizes_hw: list[Any], targets: list[dict[str, Tensor]]
    ) -> dict[str, Tensor]:
        images = normalised(photos)
        levels = self.pyramid(images)
        # torchvision makes anchors and boxes in the type of the maps, and bfloat16 can't count past 256.
        with torch.autocast(photos.device.type, enabled=False):
            proposals, terms = self.rpn(ImageList(images, sizes_hw), levels, targets)
            terms |= self.roi_heads(levels, proposals, sizes_hw, targets)[1]
        return {name.removeprefix("loss_"): value for name, value in terms.items()}

    def forward(self, photo: Tensor, min_score: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Follow the `instances` contract of docs/formats.md. Only the kept boxes get masks."""
        images, heads = normalised(photo), self.roi_heads
        levels = self.pyramid(images)
        # The size is counted in tensors, so that an exported graph takes any size.
        height, width = (torch.ones_like(line).sum() for line in (images[0, 0, :, 0], images[0, 0, 0]))
        sizes_hw = [(height.long(), width.long())]
        proposals, _ = self.rpn(ImageList(images, sizes_hw), levels)
        # With the whole photo among the proposals, no tensor below is empty, which ONNX can't reshape.
        whole = torch.stack([width, height, width, height])
        proposals = [torch.cat([proposals[0], (whole * whole.new_tensor([0, 0, 1, 1]))[None]])]
        outputs = heads.box_predictor(heads.box_head(heads.box_roi_pool(levels, proposals, sizes_hw)))
        (boxes,), (scores,), (classes,) = heads.postprocess_detections(*outputs, proposals, sizes_hw)
        kept = torch.nonzero(scores >= torch.minimum(min_score, scores.max()))[:, 0]
        boxes, classes = boxes[kept], classes[kept]
        logits = heads.mask_predictor(heads.mask_head(heads.mask_roi_pool(levels, [boxes], sizes_hw)))
        logits = logits[torch.arange(classes.shape[0], device=photo.device), classes]
        return scores[kept], classes, boxes / whole, pasted(logits, boxes, images)


def pasted(logits: Tensor, boxes_xyxy: Tensor, images: Tensor) -> Tensor:
    """Stretch (n, m, m) logits over their boxes, bilinearly, on a canvas of half the images' size."""
    side = int(logits.shape[-1])
    weights = []
    for axis, size_px in enumerate([images.shape[3], images.shape[2]]):
        centres_px = torch.arange(0, size_px, _MASK_STRIDE, device=logits.device).float() + _MASK_STRIDE / 2
        start, stop = boxes_xyxy[:, axis, None], boxes_xyxy[:, axis + 2, None]
        place = ((centres_px - start) / (stop - start) * side - 0.5).clamp(0, side - 1)  # (n, cells)
        nearness = (1 - (place[..., None] - torch.arange(side, device=logits.device)).abs()).relu()
        weights.append(nearness * ((centres_px >= start) & (centres_px <= stop)).float()[..., None])
    return weights[1] @ (logits - _OUTSIDE_LOGIT) @ weights[0].transpose(1, 2) + _OUTSIDE_LOGIT
