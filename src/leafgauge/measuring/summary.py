"""Severity, disease and grade of a class map: the one place that defines them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from leafgauge.core.classes import Classes
from leafgauge.measuring.options import SEVERE_AT

Grade = Literal["healthy", "mild", "severe"]


@dataclass(frozen=True, slots=True)
class Summary:
    leaf_px: int | None  # with the lesions. 0 is no leaf; None where the classes don't mark leaves.
    lesion_px: int
    severity_pct: float | None  # It is None without a leaf, since 0 would pass for a healthy one.
    # The class with the largest area wins, or the first of equals. It is None if there is no lesion.
    disease: str | None
    grade: Grade | None
    class_px: dict[str, int]  # Each disease has its area, in the order of `Classes.diseases`.


def summarise(class_map: np.ndarray, classes: Classes, severe_at: float = SEVERE_AT) -> Summary:
    highest = int(class_map.max(initial=0))
    # A comparison for each class is quicker than `bincount`, which first copies the map as int64.
    class_px = {
        name: int(np.count_nonzero(class_map == index)) if index <= highest else 0
        for index, name in enumerate(classes.diseases, classes.first_disease)
    }
    lesion_px = sum(class_px.values())
    disease = max(class_px, key=class_px.__getitem__) if lesion_px else None
    leaf_px = int(np.count_nonzero(class_map)) if classes.has_leaf else None
    if not leaf_px:
        return Summary(leaf_px, lesion_px, None, disease, None, class_px)
    severity_pct = 100 * lesion_px / leaf_px
    grade: Grade = "healthy" if not lesion_px else "mild" if severity_pct < severe_at else "severe"
    return Summary(leaf_px, lesion_px, severity_pct, disease, grade, class_px)
