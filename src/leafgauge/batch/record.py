"""The content of `run.json`: enough to say what a results folder holds, and to repeat it."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from leafgauge.batch.options import Options
from leafgauge.core.version import __version__
from leafgauge.measuring.shape import area_mm2
from leafgauge.photos.names import as_text
from leafgauge.results.folder import FORMAT
from leafgauge.results.overview import Overview

if TYPE_CHECKING:
    from leafgauge.inference.model import Model


def run_record(
    model: "Model", options: Options, inputs: Sequence[Path | np.ndarray | Image.Image]
) -> dict[str, Any]:
    """As it stands when the run starts."""
    return {
        "format": FORMAT,
        "version": __version__,
        "model": {"name": as_text(model.name), "hash": model.hash, "method": model.config.method},
        "options": asdict(options),
        "classes": model.classes.as_json(),
        # A digest, so that published results don't give away where the photos were kept.
        "inputs": hashlib.sha256(b"".join(sorted({_digest(item) for item in inputs}))).hexdigest(),
        "finished": False,
    }


def finished_record(
    run: dict[str, Any], overview: Overview, smallest_lesion_px: float | None
) -> dict[str, Any]:
    return run | {
        "finished": True,
        "photos": {status: overview.statuses[status] for status in ("ok", "no_leaf", "error")},
        "smallest_lesion_px": smallest_lesion_px,
        "smallest_lesion_mm2": smallest_lesion_px and area_mm2(smallest_lesion_px, run["options"]["dpi"]),
    }


def _digest(item: Path | np.ndarray | Image.Image) -> bytes:
    """A path stands for itself, whatever it holds today; pixels have only their values to go by."""
    if isinstance(item, Path):
        return hashlib.sha256(os.fsencode(os.path.realpath(item))).digest()
    try:
        return hashlib.sha256(item.tobytes()).digest()
    except (OSError, ValueError):  # a broken image gets its own row
        return b""
