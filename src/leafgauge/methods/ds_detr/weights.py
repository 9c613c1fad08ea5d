"""Starting weights for the detector: DETR trained on COCO, or a ResNet alone."""

import re
from pathlib import Path

import torch
from torch import Tensor

from leafgauge.methods.checkpoints import (
    COCO_DETR_BACKBONE,
    Tensors,
    load_exactly,
    starting_weights,
    under,
)
from leafgauge.methods.ds_detr.detector import Detector
from leafgauge.methods.published import RANDOM

SWITCHED_PARTS = ("multi_scale", "smca", "irpe", "summary_norm")

# These turn the published file's names into ours, and their order matters.
_RENAMES = [
    (r"^model\.", ""),
    (r"^input_projection", "projection"),
    (r"^query_position_embeddings\.weight", "queries"),
    (r"^encoder\.layers", "encoder"),
    (r"^decoder\.layernorm", "decoder.norm"),
    (r"^class_labels_classifier", "class_head"),
    (r"^bbox_predictor\.layers\.2", "box_head.last"),
    (r"^bbox_predictor\.layers", "box_head.hidden"),
    (r"final_layer_norm", "feed_forward.norm"),
    (r"_layer_norm", ".norm"),
    (r"self_attn", "attention"),
    (r"encoder_attn", "cross_attention"),
    (r"q_proj", "query"),
    (r"k_proj", "key"),
    (r"v_proj", "value"),
    (r"out_proj", "out"),
    (r"fc1", "feed_forward.widen"),
    (r"fc2", "feed_forward.narrow"),
]


def load_start(detector: Detector, init: Path | None) -> str:
    settings = detector.settings
    if init is None and not settings.pretrained:
        return RANDOM
    source, published = starting_weights(init, settings.start, settings.backbone)
    if not under(COCO_DETR_BACKBONE, published):
        return detector.backbone.load_published(published, source)
    tensors = coco_tensors(detector, published, source)
    tensors = {name: value for name, value in tensors.items() if not name.startswith("class_head.")}
    return load_exactly(detector, tensors, source, (*SWITCHED_PARTS, "class_head"))


def coco_tensors(detector: Detector, published: Tensors, source: str) -> Tensors:
    """Rename the transformers library's DETR checkpoint to the detector's names."""
    backbone = detector.backbone.converted(under(COCO_DETR_BACKBONE, published), source)
    tensors = {f"backbone.{name}": value for name, value in backbone.items()}
    for name, value in published.items():
        if not name.startswith(COCO_DETR_BACKBONE):
            for pattern, replacement in _RENAMES:
                name = re.sub(pattern, replacement, name)
            tensors[name] = fitted_queries(value, len(detector.queries)) if name == "queries" else value
    return tensors


def fitted_queries(queries: Tensor, count: int) -> Tensor:
    """Return `count` queries. Any extra ones are copies with noise, so that they learn different things."""
    fitted = queries.float()[torch.arange(count) % len(queries)]
    copies = fitted[len(queries) :]
    copies += 0.3 * fitted.std() * torch.randn_like(copies)
    return fitted
