"""UP-DETR pre-training on unlabelled photos."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

from leafgauge.core.errors import LeafgaugeError, PhotoError
from leafgauge.core.files import write_json
from leafgauge.inference.config import CONFIG_FILE, PRETRAINED, WEIGHTS_FILE, FolderHeader
from leafgauge.inference.windows import network_size, resized
from leafgauge.methods.ds_detr.pretext import UpDetr
from leafgauge.photos.find import PhotoSource, find_photos
from leafgauge.training.budget import Budget
from leafgauge.training.curves import CURVES_FILE, HISTORY_FILE, write_curves
from leafgauge.training.hardware import Hardware
from leafgauge.training.loop import Run, fit
from leafgauge.training.sources import published_weights, resolve_settings
from leafgauge.training.tensors import halved, save_tensors
from leafgauge.training.workspace import check_workspace, files_digest, workspace

_LONG_SIDE = 256  # unless `size` says otherwise
_MAX_HELD_BYTES = 2 * 2**30
_FINISHING_SECONDS = 5.0


def pretrain(
    photos: str | os.PathLike | Iterable[str | os.PathLike],
    out: str | Path,
    *,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    settings: dict[str, Any] | None = None,
    init: str | Path | None = None,
    overwrite: bool = False,
    say: Callable[[str], None] = print,
) -> Path:
    """Write a folder that `train(method="ds-detr", start_from=...)` takes up. Repeating a call resumes it."""
    budget, out = Budget(minutes, steps, _FINISHING_SECONDS), Path(out).expanduser()
    run = Run(budget, seed, out, Hardware.best(), say)
    chosen = resolve_settings(UpDetr.settings_type, settings or {})
    sources = find_photos(photos, skip=out)
    request = {
        "method": "pretrain",
        "settings": chosen.model_dump(),
        "data": files_digest(source.path for source in sources if source.path and source.path.exists()),
        "budget": [minutes, steps],
        "seed": seed,
        "weights": str(init or ""),
    }
    resumes = check_workspace(out, request, overwrite=overwrite)

    say(f"Reading {len(sources)} photos.")
    held = _held_photos(sources, chosen.size or _LONG_SIDE, seed, say)
    torch.manual_seed(seed)
    task = UpDetr(chosen)
    say(f"Starting from {published_weights(task.load_published, init)}.")
    say(f"Pre-training on {run.hardware}.")
    run.hardware.adopt(task)
    make_batch = task.batch_maker(held)
    with workspace(out, request, (CONFIG_FILE, WEIGHTS_FILE, HISTORY_FILE, CURVES_FILE), resumes=resumes):
        record = fit(task, make_batch, len(held) / chosen.batch_size, run)
        save_tensors(out / WEIGHTS_FILE, halved(task.transferable()))
        write_curves(out, record.history)
        config = FolderHeader(method="ds-detr", kind=PRETRAINED, settings=chosen.model_dump(mode="json"))
        write_json(out / CONFIG_FILE, config.model_dump(mode="json"))
    return out


def _held_photos(
    sources: Sequence[PhotoSource], long_side: int, seed: int, say: Callable[[str], None]
) -> list[np.ndarray]:
    def reduced(source: PhotoSource) -> np.ndarray | None:
        try:
            photo = source.read()
        except PhotoError as error:
            say(f"Left out: {error}")
            return None
        height, width = photo.shape[:2]
        return resized(photo, network_size((width, height), min(1.0, long_side / max(height, width))))

    if len(sources) > (most := _MAX_HELD_BYTES // (3 * long_side**2)):
        say(f"Using a random {most} of them, to stay within memory. A smaller --set size=N holds more.")
        sources = [sources[index] for index in np.random.default_rng(seed).choice(len(sources), most, False)]
    with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool:
        held = [photo for photo in pool.map(reduced, sources) if photo is not None]
    if not held:
        raise LeafgaugeError("None of the photos could be read.")
    return held
