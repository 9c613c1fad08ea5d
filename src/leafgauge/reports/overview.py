"""A run in a few figures, for the closing summary and the top of the report."""

from array import array
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from leafgauge.core.classes import Classes
from leafgauge.core.words import count_of
from leafgauge.measuring.flags import FACTS, doubts
from leafgauge.measuring.rows import Measurement, PhotoRow
from leafgauge.reports.glossary import SCALE_SOURCES

Brief = tuple[float, str, str]  # It holds a leaf's severity, disease and grade.

_FAILURES_KEPT = 5
# The terminal uses these names.
_SCALE_SOURCES = SCALE_SOURCES | {"dpi": "--dpi", "px_per_mm": "--px-per-mm"}


def brief_leaves(measured: Measurement) -> list[Brief]:
    return [(leaf.severity_pct, leaf.disease or "", leaf.grade) for leaf in measured.leaves]


class Overview:
    """Counts leaves, or photos where the model marks no leaves. Failed and excluded photos are left out."""

    def __init__(self, classes: Classes) -> None:
        self.has_leaf = classes.has_leaf
        self.quantity = "severity" if classes.has_leaf else "lesion cover of the plants"
        self.units = "leaves" if classes.has_leaf else "photos"
        self.statuses: Counter[str] = Counter()
        self.reviews: Counter[str] = Counter()
        self.first_failures: list[PhotoRow] = []
        self.counted = 0  # The figures rest on this many photos, and the fields below cover only those.
        self.flagged = 0
        self.scale_sources: Counter[str] = Counter()
        self.percents = array("d")
        self._diagnoses: Counter[tuple[str, str]] = Counter()
        # This counts the photos with each flag, even those with no leaf.
        self.flags: Counter[str] = Counter()

    def add(self, photo: PhotoRow, leaves: Iterable[Brief] = ()) -> None:
        self.statuses[photo.status] += 1
        if photo.status == "error" and len(self.first_failures) < _FAILURES_KEPT:
            self.first_failures.append(photo)
        if photo.review:
            self.reviews[photo.review] += 1
        if photo.review == "excluded":
            return
        for flag in photo.flags:
            self.flags[flag] += 1
        if photo.status != "ok":
            return
        self.counted += 1
        self.flagged += bool(doubts(photo.flags))
        if photo.scale_source:
            self.scale_sources[photo.scale_source] += 1
        for severity_pct, disease, grade in leaves:
            self.percents.append(severity_pct)
            self._diagnoses[disease, grade] += 1
        if photo.plant_cover_pct is not None:
            self.percents.append(photo.plant_cover_pct)
            self._diagnoses[photo.disease or "", "" if photo.disease else "healthy"] += 1

    def counts(self) -> dict[str, Any]:
        """Return the counts as `run.json` holds them."""
        return {
            "photos": {status: self.statuses[status] for status in ("ok", "no_leaf", "error")},
            "review": {review: self.reviews[review] for review in ("accepted", "corrected", "excluded")},
            "counted": {
                "photos": self.counted,
                "leaves": len(self.percents) if self.has_leaf else None,
                "flagged_photos": self.flagged,
                "scale_sources": dict(self.scale_sources),
            },
        }

    @property
    def mean(self) -> float | None:
        return float(np.mean(self.percents)) if self.percents else None

    @property
    def median(self) -> float | None:
        return float(np.median(self.percents)) if self.percents else None

    @property
    def diagnoses(self) -> list[tuple[str, int]]:
        """Each disease and grade with its count, the healthy first."""
        return [(" ".join(key).strip(), count) for key, count in sorted(self._diagnoses.items())]

    def lines(self) -> list[str]:
        total = self.statuses.total()
        counts = [f"Measured {self.statuses['ok']:,} of {count_of(total, 'photo')}"]
        for status, words in (("no_leaf", "with no leaf"), ("error", "failed")):
            counts += [f"{self.statuses[status]:,} {words}"] if self.statuses[status] else []
        lines = [", ".join(counts) + "."]
        if self.reviews:
            lines.append(
                "Reviewed: " + ", ".join(f"{n:,} {kind}" for kind, n in sorted(self.reviews.items()))
            )
        if self.percents:
            lines.append(
                f"{self.units.capitalize()}: {len(self.percents):,}. "
                f"Mean {self.quantity} {self.mean:.1f} %, median {self.median:.1f} %."
            )
            lines += [f"{count:>8,}  {diagnosis}" for diagnosis, count in self.diagnoses]
        if self.scale_sources:
            scales = [
                f"{_SCALE_SOURCES.get(source, 'the ' + source)} in {count_of(count, 'photo')}"
                for source, count in self.scale_sources.most_common()
            ]
            if unscaled := self.counted - self.scale_sources.total():
                scales.append(f"none in {unscaled:,}")
            lines.append(f"Scale: {', '.join(scales)}.")
        for heading, flags in (("Flagged photos", doubts(self.flags)), ("Also noted", FACTS)):
            if found := [f"{count:,} {flag}" for flag, count in self.flags.most_common() if flag in flags]:
                lines.append(f"{heading}: {', '.join(found)}")
        return lines
