"""Weights on disk, as safetensors."""

import json
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import replacing
from leafgauge.methods.checkpoints import Tensors


def save_tensors(path: Path, tensors: Tensors, notes: Any = None) -> None:
    own = {name: tensor.detach().to("cpu", copy=True).contiguous() for name, tensor in tensors.items()}
    with replacing(path) as partial:
        # The bytes are written here, since safetensors' own writer makes files that only their owner can
        # read.
        partial.write_bytes(safetensors.torch.save(own, {"notes": json.dumps(notes)}))


def load_tensors(path: Path) -> tuple[Tensors, Any]:
    """Return a file's tensors, with floats in single precision, and the notes saved with them."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            notes = json.loads((file.metadata() or {}).get("notes", "null"))
    except (OSError, ValueError, RecursionError, safetensors.SafetensorError) as error:
        raise LeafgaugeError(f"Could not read the weights {path}: {error}.") from None
    return {name: t.float() if t.is_floating_point() else t for name, t in tensors.items()}, notes


def halved(tensors: Tensors) -> Tensors:
    """Convert weights to half precision, except running statistics and tensors that would overflow."""

    def fits(name: str, tensor: torch.Tensor) -> bool:
        is_plain = tensor.dtype == torch.float32 and ".running_" not in name
        return (
            is_plain
            and (tensor.ndim > 1 or name.endswith((".weight", ".bias")))
            and bool(tensor.half().isfinite().all())
        )

    return {name: tensor.half() if fits(name, tensor) else tensor for name, tensor in tensors.items()}
