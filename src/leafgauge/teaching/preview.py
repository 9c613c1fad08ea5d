"""What the strokes so far would make of a photo, quickly enough to follow a hand."""

import threading

from leafgauge.core.classes import Classes
from leafgauge.inference.model import Model
from leafgauge.inference.taught import with_lesson
from leafgauge.measuring.masks import Masks
from leafgauge.results.stored import StoredRun
from leafgauge.teaching.reviewed import ReviewedExamples
from leafgauge.teaching.teach import taught_model


class Preview:
    """One for each open run. The network sees a photo once; a stroke only refits and repaints."""

    def __init__(self, run: StoredRun, start: Model | None = None) -> None:
        self.examples = ReviewedExamples(run, start)
        self._lock = threading.Lock()

    def refit(self) -> Model:
        """The model that `teach` would write now. LeafgaugeError if the examples can't teach."""
        with self._lock:
            return taught_model(self.examples.model, self.examples.read(), "results")

    def masks(self, name: str, taught: Model) -> tuple[Masks, Classes]:
        """What a model from `refit` marks on a photo of the run."""
        assert taught.config.taught
        seen, lesson = self.examples.seen(name), taught.config.taught.lessons[-1]
        found = with_lesson(seen.photo, seen.prediction, lesson, seen.config.class_table, seen.config)
        return Masks(found.class_map, found.leaf_map), lesson.class_table
