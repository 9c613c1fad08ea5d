"""Starting a network from published ImageNet weights, where they are wanted and can be had."""

from collections.abc import Callable
from typing import Final, Literal

import timm
import torch

from leafgauge.methods.checkpoints import Tensors, fetch

IF_POSSIBLE: Final = "if-possible"
Pretrained = bool | Literal["if-possible"]
RANDOM = "random weights"

PAPER_VIT = "google/vit-base-patch16-224"
_VIT_NAMES = {
    "embeddings.cls_token": "cls_token",
    "embeddings.position_embeddings": "pos_embed",
    "embeddings.patch_embeddings.projection": "patch_embed.proj",
    "encoder.layer": "blocks",
    "layernorm_before": "norm1",
    "layernorm_after": "norm2",
    "layernorm": "norm",
    "attention.output.dense": "attn.proj",
    "attention.attention.query": "attn.qkv",
    "intermediate.dense": "mlp.fc1",
    "output.dense": "mlp.fc2",
}


def start_from(name: str, wanted: Pretrained, load: Callable[[], object]) -> str:
    """Call `load` if weights are `wanted`, and say what the network starts from."""
    if not wanted:
        return RANDOM
    try:
        load()
    except Exception:  # The hub, timm and segmentation-models-pytorch each raise errors of their own.
        if wanted != IF_POSSIBLE:
            raise
        return f"{RANDOM}, as {name} could not be downloaded"
    return f"ImageNet {name}"


def can_download(timm_name: str) -> bool:
    account = start_from(timm_name, IF_POSSIBLE, lambda: timm.create_model(timm_name, pretrained=True))
    return not account.startswith(RANDOM)


def paper_vit() -> Tensors:
    return as_timm_vit(fetch(PAPER_VIT))


def as_timm_vit(tensors: Tensors) -> Tensors:
    """Give a ViT from the transformers library timm's names, and drop its ImageNet head."""
    renamed = {}
    for name, value in tensors.items():
        if not name.startswith("vit.") or ".key." in name or ".value." in name:
            continue
        if ".query." in name:
            value = torch.cat([tensors[name.replace("query", part)] for part in ("query", "key", "value")])
        new = name.removeprefix("vit.")
        for theirs, ours in _VIT_NAMES.items():
            new = new.replace(theirs, ours)
        renamed[new] = value
    return renamed
