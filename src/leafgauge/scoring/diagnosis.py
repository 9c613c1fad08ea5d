"""Scores of what is said about a photo as a whole: its disease and its grade."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from leafgauge.core.classes import Classes
from leafgauge.measuring.summary import summarise
from leafgauge.scoring.overlap import share

HEALTHY = "healthy"
NO_LEAF = "no leaf"


@dataclass(frozen=True)
class Reading:
    """What one class map says of its photo. Finding no leaf is a diagnosis of its own, so it can be wrong."""

    severity_pct: float | None
    cover_pct: float | None  # Both are None where the labels are only strokes.
    disease: str  # It is a class name, HEALTHY or NO_LEAF.
    level: str | None  # It is healthy, mild, severe or NO_LEAF, or None without a leaf class.

    @classmethod
    def of(cls, class_map: np.ndarray, classes: Classes, severe_at: float) -> Self:
        summary = summarise(class_map, classes, severe_at)
        if classes.has_leaf and not summary.leaf_px:
            return cls(None, 0.0, NO_LEAF, NO_LEAF)
        cover_pct = 100 * summary.lesion_px / class_map.size
        return cls(summary.severity_pct, cover_pct, summary.disease or HEALTHY, summary.grade)

    def amount_pct(self, by_severity: bool) -> float | None:
        return self.severity_pct if by_severity else self.cover_pct

    @property
    def grade(self) -> str | None:
        return self.level if self.level in (None, HEALTHY, NO_LEAF) else f"{self.level} {self.disease}"


def grades_of(diseases: list[str]) -> list[str]:
    return [f"{level} {disease}" for disease in diseases for level in ("mild", "severe")]


def accuracy(pairs: list[tuple[Any, Any]]) -> float | None:
    return share(sum(truth == predicted for truth, predicted in pairs), len(pairs))


def confusion(pairs: list[tuple[Any, Any]], order: list[str]) -> dict[str, Any]:
    """Count photos by labelled (rows) and predicted (columns) diagnosis, over the diagnoses that occur."""
    counts = Counter(pairs)
    occurring = {diagnosis for pair in counts for diagnosis in pair}
    labels = [label for label in (HEALTHY, *order, NO_LEAF) if label in occurring]
    return {"labels": labels, "counts": [[counts[row, column] for column in labels] for row in labels]}
