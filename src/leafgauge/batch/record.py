"""The content of `run.json`: enough to say what a results folder holds, and to repeat it."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from leafgauge.batch.options import Options
from leafgauge.core.version import __version__
from leafgauge.photos.names import as_text
from leafgauge.results.folder import FORMAT

if TYPE_CHECKING:
    from leafgauge.inference.model import Model

_CHANGE_NO_ROW = ("overlays", "max_megapixels")


def run_record(
    model: "Model", options: Options, inputs: Sequence[Path | np.ndarray | Image.Image]
) -> dict[str, Any]:
    """As it stands when the run starts."""
    return {
        "format": FORMAT,
        "version": __version__,
        "model": {
            "name": as_text(model.name),
            "hash": model.hash,
            "method": model.config.method,
            "kind": model.config.kind,
            "revision": model.revision,
            "caveat": model.config.caveat,
        },
        "device": model.device,
        "options": options.as_json(),
        "classes": model.classes.as_json(),
        # A digest, so that published results don't give away where the photos were kept.
        "inputs": hashlib.sha256(b"".join(sorted({_digest(item) for item in inputs}))).hexdigest(),
        "finished": False,
    }


def deciding_settings(run: Mapping[str, Any]) -> dict[str, Any]:
    """While these stay the same, a photo that was measured need not be measured again."""
    options = {name: value for name, value in run["options"].items() if name not in _CHANGE_NO_ROW}
    return {"version": run["version"], "model": run["model"]["hash"], **options}


def _digest(item: Path | np.ndarray | Image.Image) -> bytes:
    """A path stands for itself, whatever it holds today; pixels have only their values to go by."""
    if isinstance(item, Path):
        return hashlib.sha256(os.fsencode(os.path.realpath(item))).digest()
    try:
        return hashlib.sha256(item.tobytes()).digest()
    except (OSError, ValueError):  # a broken image gets its own row
        return b""
