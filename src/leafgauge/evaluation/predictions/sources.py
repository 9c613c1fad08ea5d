"""Where predictions come from: a model run here, or files that some tool saved."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np

from leafgauge.core.errors import PhotoError
from leafgauge.core.prediction import Prediction
from leafgauge.core.threads import in_threads
from leafgauge.evaluation.predictions.coco_results import CocoResults
from leafgauge.evaluation.predictions.mask_folder import MaskFolder
from leafgauge.evaluation.trained_on import TrainedOn
from leafgauge.inference.cores import map_photos
from leafgauge.inference.model import Model
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.measuring.counted import counted
from leafgauge.measuring.options import MeasuringOptions
from leafgauge.measuring.photo import measure_photo
from leafgauge.measuring.summary import summarise
from leafgauge.photos.decode import Photo, open_photo
from leafgauge.photos.names import as_text
from leafgauge.reports.methods import plain_caveat

R = TypeVar("R")
Use = Callable[[LabelledPhoto, np.ndarray, Prediction], R]  # It takes a photo, its pixels and its prediction.

_TIMED_PHOTOS, _TIMED_PX = 32, 50e6
_PX_AT_ONCE = 40_000_000  # A photo's labels and instance numbers take several times its own memory.
_TRAINING_FACTS = ("gflops", "training_minutes", "training_steps", "started_from")


def threads_for(photos: Sequence[LabelledPhoto], px_at_once: float) -> int:
    """Return how many threads to use: one for each core, as long as their photos fit into `px_at_once`."""
    largest_px = max((math.prod(photo.size_wh) for photo in photos), default=1)
    return max(1, min(cv2.getNumberOfCPUs(), int(px_at_once // largest_px)))


def _with_transparency(photo: LabelledPhoto) -> Photo:
    try:
        return open_photo(photo.photo_path)
    except PhotoError:
        # The photo is inside a LabelMe file, or is damaged, in which case `photo()` gives the better message.
        return Photo(photo.photo())


class ModelSource:
    def __init__(self, model: Model, zoom: float | None = None) -> None:
        model.check_zoom(zoom)
        self.model, self.zoom = model, zoom
        self.classes = model.classes
        self._trained_on = TrainedOn.read(model.folder)
        self._seen: dict[Path, bool] = {}

    def _map(self, work: Callable[[Model, LabelledPhoto], R], photos: Sequence[LabelledPhoto]) -> Iterator[R]:
        """Apply `work` to each photo. Large photos are taken one at a time, each on all the cores."""
        if (at_once := threads_for(photos, _PX_AT_ONCE)) > 1:
            return map_photos(work, photos, self.model, workers=at_once)
        return (work(self.model, photo) for photo in photos)

    def each(self, photos: Sequence[LabelledPhoto], use: Use[R], *, candidates: bool = False) -> Iterator[R]:
        def work(model: Model, photo: LabelledPhoto) -> R:
            opened = _with_transparency(photo)
            found = model.predict(opened.pixels, candidates=candidates, zoom=self.zoom)
            return use(photo, opened.pixels, counted(opened, found, MeasuringOptions()))

        return self._map(work, photos)

    def flags(self, name: str, pixels: np.ndarray, found: Prediction) -> tuple[str, ...]:
        """Return the flags that `measure` would give the photo."""
        return measure_photo(name, Photo(pixels), found, self.classes, MeasuringOptions()).photo.flags

    def has_seen(self, photo: LabelledPhoto) -> bool:
        if photo.photo_path not in self._seen:
            self._seen[photo.photo_path] = photo in self._trained_on
        return self._seen[photo.photo_path]

    def facts(self, photos: Sequence[LabelledPhoto]) -> dict[str, Any]:
        config = self.model.config
        known = {
            "parameters": config.parameters or None,
            "trained_on_photos": sum(map(self.has_seen, photos)) if self._trained_on else None,
            **{key: getattr(config, key) or None for key in _TRAINING_FACTS},
        }
        return known | {
            "seconds_per_photo": self._seconds_per_photo(photos),
            "missing": {
                key: "the model's folder doesn't say" for key, value in known.items() if value is None
            },
            "source": {
                "name": as_text(self.model.name),
                "hash": self.model.hash,
                "note": f"method {config.method}" + (f", zoom {self.zoom:g}" if self.zoom else ""),
                "caveat": plain_caveat(config.caveat),
                "zoom": self.zoom,
            },
        }

    def _seconds_per_photo(self, photos: Sequence[LabelledPhoto]) -> float:
        """Time a pass like that of `measure`.

        The scoring pass is slower, as it reads labels and keeps candidates.
        """

        def work(model: Model, photo: LabelledPhoto) -> float:
            start = time.perf_counter()  # The clock starts here, so that loading the graph is left out.
            summarise(model.predict(photo.photo(), zoom=self.zoom).class_map, self.classes)
            return start

        pixels = sum(math.prod(photo.size_wh) for photo in photos)
        timed = photos[:: math.ceil(max(len(photos) / _TIMED_PHOTOS, pixels / _TIMED_PX))]
        start = min(self._map(work, timed))
        return (time.perf_counter() - start) / len(timed)


class SavedSource:
    def __init__(self, path: Path, saved: CocoResults | MaskFolder) -> None:
        self._path, self._saved = path, saved
        self.classes = saved.classes

    def each(self, photos: Sequence[LabelledPhoto], use: Use[R], *, candidates: bool = False) -> Iterator[R]:
        def work(photo: LabelledPhoto) -> R:
            return use(photo, photo.photo(), self._saved.prediction(photo))

        return in_threads(work, photos, threads_for(photos, _PX_AT_ONCE))

    def flags(self, name: str, pixels: np.ndarray, found: Prediction) -> tuple[str, ...]:
        return ()

    def has_seen(self, photo: LabelledPhoto) -> bool:
        return False

    def facts(self, photos: Sequence[LabelledPhoto]) -> dict[str, Any]:
        unknown = ("parameters", "trained_on_photos", "seconds_per_photo", *_TRAINING_FACTS)
        return dict.fromkeys(unknown) | {
            "missing": dict.fromkeys(unknown, "the predictions were made elsewhere"),
            "source": {
                "name": as_text(self._path.resolve().name),
                "hash": None,
                "note": as_text(self._saved.note),
                "caveat": "",
                "zoom": None,
            },
        }


Source = ModelSource | SavedSource
