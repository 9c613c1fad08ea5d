"""Fetching and loading weights, with an account of every tensor."""

import pickle
from collections.abc import Sequence
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from leafgauge.core.errors import LeafgaugeError

Tensors = dict[str, Tensor]

COCO_DETR = "facebook/detr-resnet-50"
COCO_DETR_BACKBONE = "model.backbone.conv_encoder.model."
_REVISIONS = {COCO_DETR: "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"}


def starting_weights(init: Path | None, start: str, backbone: str) -> tuple[str, Tensors]:
    """Return the name and tensors of the user's file, else of COCO's DETR or timm's ImageNet ResNet."""
    if init is not None:
        return init.name, read_tensors(init)
    repository = COCO_DETR if start == "coco" else f"timm/{backbone}.a1_in1k"
    return repository, fetch(repository)


def fetch(repository: str) -> Tensors:
    try:
        path = hf_hub_download(repository, "model.safetensors", revision=_REVISIONS.get(repository))
    except OSError:
        raise LeafgaugeError(
            f"The starting weights {repository} could not be downloaded from Hugging Face. "
            "Connect to the internet, or give train a copy of its model.safetensors with --init."
        ) from None
    return load_file(path)


def read_tensors(path: Path) -> Tensors:
    """Read a safetensors file or a PyTorch state dict, without running any code in it."""
    try:
        if path.suffix.lower() == ".safetensors":
            return load_file(path)
        content = torch.load(path, map_location="cpu", weights_only=True)
    except (SafetensorError, pickle.UnpicklingError, RuntimeError, EOFError, LookupError, ValueError):
        content = None
    if not isinstance(content, dict) or not all(isinstance(value, Tensor) for value in content.values()):
        raise LeafgaugeError(f"{path} is not a file of weights. Give a .safetensors file or a state dict.")
    return content


def under(prefix: str, tensors: Tensors) -> Tensors:
    return {name.removeprefix(prefix): value for name, value in tensors.items() if name.startswith(prefix)}


def load_exactly(module: nn.Module, tensors: Tensors, source: str, optional: Sequence[str] = ()) -> str:
    """Load `tensors` and say what was loaded. Only the `optional` parts may be missing or extra."""
    own = module.state_dict()

    def parts(names: set[str], problem: str) -> str:
        found = {name: next((part for part in optional if part in name.split(".")), "") for name in names}
        if unexplained := sorted(name for name, part in found.items() if not part):
            raise misfit(source, f"{len(unexplained)} tensors are {problem}, such as {unexplained[0]!r}")
        return ", ".join(sorted(set(found.values())))

    new, unused = parts(own.keys() - tensors.keys(), "missing"), parts(tensors.keys() - own.keys(), "extra")
    shared = {name: tensors[name] for name in own if name in tensors}
    for name, value in shared.items():
        if value.shape != own[name].shape:
            raise misfit(source, f"{name} has shape {list(value.shape)}, not {list(own[name].shape)}")
    module.load_state_dict(shared, strict=False)
    account = f"{len(shared)} of {len(own)} tensors from {source}"
    return account + (f"; new: {new}" if new else "") + (f"; not used: {unused}" if unused else "")


def misfit(source: str, problem: str) -> LeafgaugeError:
    return LeafgaugeError(
        f"The weights of {source} don't fit this network: {problem}. "
        "Use the method, preset and sizes that they were made with."
    )


def with_rows_by_name(
    tensors: Tensors, module: nn.Module, layer: str, old: Sequence[str], new: Sequence[str]
) -> Tensors:
    """Fit a per-class `layer` to `module`'s classes: a class known by name keeps its rows."""
    own, fitted = module.state_dict(), dict(tensors)
    for name in {f"{layer}.weight", f"{layer}.bias"} & own.keys() & tensors.keys():
        rows, given = own[name].clone().unflatten(0, (len(new), -1)), tensors[name]
        # `load_exactly` reports any other shape.
        if given.shape == (len(old) * rows.shape[1], *rows.shape[2:]):
            for label in set(old) & set(new):
                rows[new.index(label)] = given.unflatten(0, (len(old), -1))[old.index(label)]
            fitted[name] = rows.flatten(0, 1)
    return fitted
