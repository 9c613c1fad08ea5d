"""Where predictions come from: a model run here, or files that some tool saved."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from leafgauge.batch.workers import PixelBudget, map_photos
from leafgauge.core.files import file_digest
from leafgauge.core.prediction import Prediction
from leafgauge.evaluation.coco_results import CocoResults
from leafgauge.evaluation.mask_folder import MaskFolder
from leafgauge.inference.config import TRAINED_ON_FILE
from leafgauge.inference.model import Model
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.measuring.summary import summarise
from leafgauge.photos.names import as_text

R = TypeVar("R")
Use = Callable[[LabelledPhoto, np.ndarray, Prediction], R]  # given the photo's pixels and its prediction

_TIMED_PHOTOS = 32
_LABELS_OVERHEAD = 4  # a photo's labels and instance numbers take several times its own memory


class ModelSource:
    def __init__(self, model: Model) -> None:
        self._model = model
        self.classes = model.classes

    def each(self, photos: Sequence[LabelledPhoto], use: Use[R], *, candidates: bool = False) -> Iterator[R]:
        budget = PixelBudget()

        def work(model: Model, photo: LabelledPhoto) -> R:
            with budget.share() as reserve:
                reserve(math.prod(photo.size_wh) * _LABELS_OVERHEAD)
                pixels = photo.photo()
                return use(photo, pixels, model.predict(pixels, candidates=candidates))

        return map_photos(work, photos, self._model)

    def facts(self, photos: Sequence[LabelledPhoto]) -> dict[str, Any]:
        known = {
            "parameters": self._model.config.parameters or None,
            "trained_on_photos": self._trained_on(photos),
        }
        return known | {
            "seconds_per_photo": self._seconds_per_photo(photos),
            "missing": {
                key: "the model's folder doesn't say" for key, value in known.items() if value is None
            },
            "source": {
                "name": as_text(self._model.name),
                "hash": self._model.hash,
                "note": f"method {self._model.config.method}",
            },
        }

    def _trained_on(self, photos: Sequence[LabelledPhoto]) -> int | None:
        """How many of the photos the model learned from, if its folder says."""
        listing = self._model.folder / TRAINED_ON_FILE
        if not listing.is_file():
            return None
        digests = set(listing.read_text(encoding="ascii", errors="replace").split())
        return sum(file_digest(photo.photo_path) in digests for photo in photos)

    def _seconds_per_photo(self, photos: Sequence[LabelledPhoto]) -> float:
        """A pass of its own, as in `measure`: the scoring pass also reads labels and keeps candidates."""
        budget = PixelBudget()

        def work(model: Model, photo: LabelledPhoto) -> float:
            start = time.perf_counter()  # here, so that loading the graph is left out
            with budget.share() as reserve:
                reserve(math.prod(photo.size_wh))
                summarise(model.predict(photo.photo()).class_map, self.classes)
            return start

        timed = photos[:: math.ceil(len(photos) / _TIMED_PHOTOS)]
        start = min(map_photos(work, timed, self._model))
        return (time.perf_counter() - start) / len(timed)


class SavedSource:
    def __init__(self, path: Path, saved: CocoResults | MaskFolder) -> None:
        self._path, self._saved = path, saved
        self.classes = saved.classes

    def each(self, photos: Sequence[LabelledPhoto], use: Use[R], *, candidates: bool = False) -> Iterator[R]:
        return (use(photo, photo.photo(), self._saved.prediction(photo)) for photo in photos)

    def facts(self, photos: Sequence[LabelledPhoto]) -> dict[str, Any]:
        unknown = ("parameters", "trained_on_photos", "seconds_per_photo")
        return dict.fromkeys(unknown) | {
            "missing": dict.fromkeys(unknown, "the predictions were made elsewhere"),
            "source": {
                "name": as_text(self._path.resolve().name),
                "hash": None,
                "note": as_text(self._saved.note),
            },
        }


Source = ModelSource | SavedSource
