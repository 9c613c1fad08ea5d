"""What the strokes so far would make of a photo, quickly enough to follow a hand."""

import math
import threading
from functools import lru_cache
from pathlib import Path

import numpy as np

from leafgauge.core.classes import Classes
from leafgauge.core.prediction import Prediction
from leafgauge.inference.model import Model
from leafgauge.inference.taught.lesions import with_lesson
from leafgauge.measuring.masks import Masks
from leafgauge.results.stored import StoredRun
from leafgauge.teaching.examples import SeenPhoto
from leafgauge.teaching.reviewed import ReviewedExamples
from leafgauge.teaching.taught_folder import write_model
from leafgauge.teaching.teach import taught_model

_SMALL_PX, _KEPT_SMALL = 1200, 16


class Preview:
    """The live lesson of one open run. The network sees a photo once; a stroke only refits and repaints."""

    def __init__(self, run: StoredRun, start: Model | None = None) -> None:
        self.examples = ReviewedExamples(run, start)
        self._lock = threading.Lock()
        self._small = lru_cache(_KEPT_SMALL)(self._seen_small)

    def refit(self) -> Model:
        """Return the model that `teach` would write now, or raise LeafgaugeError if there is none."""
        with self._lock:
            return taught_model(self.examples.model, self.examples.read(), "results")

    def write(self, out: Path) -> None:
        """Write that model's folder, from the examples that are sampled already."""
        with self._lock:
            examples = self.examples.read()
            write_model(
                out, taught_model(self.examples.model, examples, "results"), examples, overwrite=False
            )

    def masks(self, name: str, taught: Model | None) -> tuple[Masks, Classes]:
        """What a model from `refit` marks on a photo of the run, or with None what the untaught one does."""
        return _marked(self.examples.seen(name), taught)

    def reduced(self, name: str, taught: Model | None) -> tuple[np.ndarray, Masks, Classes]:
        """Return a small copy of the photo with its `masks`. Many fit in memory, and repaint at once."""
        seen = self._small(name)
        return seen.photo, *_marked(seen, taught)

    def _seen_small(self, name: str) -> SeenPhoto:
        seen = self.examples.seen_anew(name)
        step, found = math.ceil(max(seen.photo.shape) / _SMALL_PX), seen.prediction

        def thinned(values: np.ndarray) -> np.ndarray:
            """Skip pixels, since averaging would make colours that no pixel has."""
            return np.ascontiguousarray(values[::step, ::step])

        assert found.confidence is not None
        small = Prediction(
            thinned(found.class_map),
            confidence=thinned(found.confidence),
            leaf_map=None if found.leaf_map is None else thinned(found.leaf_map),
            smallest_lesion_px=found.smallest_lesion_px / step**2,
        )
        return SeenPhoto(thinned(seen.photo), small, seen.config)


def _marked(seen: SeenPhoto, taught: Model | None) -> tuple[Masks, Classes]:
    found, classes = seen.prediction, seen.config.class_table
    if taught:
        assert taught.config.taught
        lesson = taught.config.taught.lessons[-1]
        found, classes = with_lesson(seen.photo, found, lesson, classes, seen.config), lesson.class_table
    return Masks(found.class_map, found.leaf_map), classes
