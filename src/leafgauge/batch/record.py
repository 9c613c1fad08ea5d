"""The content of `run.json`: enough to say what a results folder holds, and to repeat it."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from leafgauge.batch.job import PhotoJob
from leafgauge.core.version import __version__
from leafgauge.photos.names import as_text
from leafgauge.reports.methods import model_origin
from leafgauge.results.folder import FORMAT


def run_record(job: PhotoJob, inputs: Sequence[Any]) -> dict[str, Any]:
    """The record of a run that starts. `inputs` are the paths, arrays and images that were given."""
    model = job.model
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
            **model_origin(model.config),
        },
        "device": model.device,
        "options": job.options.as_json(),
        "classes": model.classes.as_json(),
        # This is a digest, so that published results don't give away where the photos were kept.
        "inputs": hashlib.sha256(b"".join(sorted({_digest(item) for item in inputs}))).hexdigest(),
        "finished": False,
    }


def _digest(item: Any) -> bytes:
    """A path stands for itself, whatever it holds today; pixels have only their values to go by."""
    if isinstance(item, Path):
        return hashlib.sha256(os.fsencode(os.path.realpath(item))).digest()
    try:
        return hashlib.sha256(item.tobytes()).digest()
    except (OSError, ValueError):  # A broken image gets its own row.
        return b""
