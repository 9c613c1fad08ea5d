"""UP-DETR pre-training on unlabelled photos."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

from leafgauge.core.errors import LeafgaugeError, PhotoError
from leafgauge.core.files import write_json
from leafgauge.core.threads import in_threads
from leafgauge.inference.windows import network_size
from leafgauge.methods.ds_detr.patches import PatchBatches
from leafgauge.methods.ds_detr.pretext import UpDetr
from leafgauge.methods.ds_detr.pretext_scores import PatchValidation
from leafgauge.model_folder.config import CONFIG_FILE, PRETRAINED, WEIGHTS_FILE, FolderHeader
from leafgauge.model_folder.staging import replacing_model
from leafgauge.photos.find import find_photos
from leafgauge.photos.resizing import resized
from leafgauge.photos.source import PhotoSource
from leafgauge.training.data.array_file import ArrayFile, StoredArray
from leafgauge.training.export.curves import CURVES_FILE, HISTORY_FILE, write_curves
from leafgauge.training.export.model_folder import MODEL_OUTPUTS
from leafgauge.training.loop.checkpoint import Record
from leafgauge.training.loop.fit import fit
from leafgauge.training.run import Run, started
from leafgauge.training.starting_point import published_weights, resolve_settings
from leafgauge.training.weight_files import halved, save_tensors
from leafgauge.training.workspace import begin, check_workspace, end, files_digest, written_earlier

_LONG_SIDE = 256  # The setting `size` overrides this.
_FINISHING_SECONDS = 15.0
_MOST_HELD_OUT, _HELD_OUT_SHARE = 48, 0.1
_CHECKS = 4
_PREPARING_BATCHES = 8
_OUTPUTS = (WEIGHTS_FILE, HISTORY_FILE, CURVES_FILE, CONFIG_FILE)


@dataclass(frozen=True)
class StoredPhotos(Sequence[np.ndarray]):
    """Reduced photos, as JPEG on disk. Each is decoded when it is drawn, so a set may be of any size."""

    jpegs: list[StoredArray]

    def __len__(self) -> int:
        return len(self.jpegs)

    def __getitem__(self, index: Any) -> Any:
        return cv2.imdecode(self.jpegs[index].read(), cv2.IMREAD_COLOR)


def pretrain(
    photos: str | os.PathLike | Iterable[str | os.PathLike],
    out: str | Path,
    *,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    settings: dict[str, Any] | None = None,
    init: str | Path | None = None,
    device: str | None = None,
    overwrite: bool = False,
    say: Callable[[str], None] = print,
) -> Path:
    """Pre-train DS-DETR on unlabelled photos, as UP-DETR does.

    Repeating an interrupted call resumes it. This needs the `train` extra.

    Args:
        photos: A folder of photos, or a list of folders and photos.
        out: The folder to write.
        minutes: The wall-clock budget.
        steps: The budget in steps, which makes a run repeatable.
        seed: Decides the batches and new weights.
        settings: Changes to DS-DETR's settings, by name, such as `{"preset": "paper"}`.
        init: A file of published weights to start from, in place of the usual ones.
        device: `cpu` or `cuda`. By default a GPU is used if there is one.
        overwrite: Whether a model in `out`, or an unfinished run with other options, may be replaced.
        say: Called with each line of news.

    Returns:
        The folder `out`. It can't measure photos, but `train` can start from it.

    Example:
        >>> start = pretrain("unlabelled", "pretrained", minutes=30)
        >>> train("labelled", "my-model", start_from=start)
    """
    with started(out, (minutes, steps), seed, device, say) as run:
        run.budget.reserve_seconds = _FINISHING_SECONDS
        chosen = resolve_settings(UpDetr.settings_type, settings or {})
        sources = find_photos(photos, skip=run.folder)
        request = {
            "method": "pretrain",
            "settings": chosen.model_dump(),
            "data": files_digest(source.path for source in sources if source.path and source.path.exists()),
            "budget": [minutes, steps],
            "seed": seed,
            "weights": str(init or ""),
        }
        with run.holding_folder():
            resumes = run.world.from_main(lambda: check_workspace(run.folder, request, overwrite=overwrite))
            run.say(f"Reading {len(sources)} photos.")
            stored = run.world.from_main(lambda: _stored(sources, chosen.size or _LONG_SIDE, run))
            torch.manual_seed(seed)
            task = UpDetr(chosen)
            run.say(f"Starting from {published_weights(task.load_published, init)}.")
            run.say(f"Pre-training on {run.hardware}.")
            run.hardware.adopt(task)
            run.world.from_main(lambda: begin(run.folder, request, _OUTPUTS, resumes=resumes))
            record = _fit(task, stored, run)
            run.world.from_main(lambda: _write(run.folder, task, record.history))
    return run.folder


def _fit(task: UpDetr, photos: StoredPhotos, run: Run) -> Record:
    """Train the task, holding some photos out to score it on unless there are too few to spare a batch."""
    rng, size = np.random.default_rng(run.seed), task.settings.batch_size
    shuffled = [photos.jpegs[index] for index in rng.permutation(len(photos))]
    count = int(min(max(_MOST_HELD_OUT, size), _HELD_OUT_SHARE * len(photos))) // size * size
    make_batch = task.batch_maker(StoredPhotos(shuffled[count:]))
    task.prepare(run.hardware.moved(make_batch(rng)) for _ in range(_PREPARING_BATCHES))
    validation = None
    if count and run.world.is_main:
        held_out = PatchBatches(StoredPhotos(shuffled[:count]), task.settings)
        batches = [held_out.of(range(first, first + size), rng) for first in range(0, count, size)]
        validation = PatchValidation(task, run.hardware.moved(batches))
    return fit(task, make_batch, (len(photos) - count) / size, run, validation, _CHECKS)


def _write(folder: Path, task: UpDetr, history: list[dict[str, Any]]) -> None:
    config = FolderHeader(method="ds-detr", kind=PRETRAINED, settings=task.settings.model_dump(mode="json"))
    with replacing_model(folder, written_earlier(folder).intersection(MODEL_OUTPUTS)) as staged:
        save_tensors(staged / WEIGHTS_FILE, halved(task.transferable()))
        write_curves(staged, history)
        write_json(staged / CONFIG_FILE, config.model_dump(mode="json"))
    end(folder)


def _stored(sources: Sequence[PhotoSource], long_side: int, run: Run) -> StoredPhotos:
    file = ArrayFile(run.folder)

    def reduced(source: PhotoSource) -> np.ndarray | None:
        try:
            photo = source.read()
        except PhotoError as error:
            run.say(f"Left out: {error}")
            return None
        height, width = photo.shape[:2]
        photo = resized(photo, network_size((width, height), min(1.0, long_side / max(height, width))))
        return cv2.imencode(".jpg", photo)[1]  # Decoding gives the channels back in this order.

    jpegs = [
        file.add(jpeg) for jpeg in in_threads(reduced, sources, cv2.getNumberOfCPUs()) if jpeg is not None
    ]
    if not jpegs:
        raise LeafgaugeError("None of the photos could be read.")
    return StoredPhotos(jpegs)
