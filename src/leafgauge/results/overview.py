"""A run in a few figures, for the closing summary and the top of the report."""

from array import array
from collections import Counter
from statistics import fmean, median

from leafgauge.core.classes import Classes
from leafgauge.measuring.rows import Measurement


class Overview:
    """Counts leaves, or photos where the model marks no leaves. What was not measured is left out."""

    def __init__(self, classes: Classes) -> None:
        self.has_leaf = classes.has_leaf
        self.quantity = "severity" if classes.has_leaf else "plant cover"
        self.units = "leaves" if classes.has_leaf else "photos"
        self.statuses: Counter[str] = Counter()
        self.flags: Counter[str] = Counter()  # photos with each
        self.percents = array("d")
        self._diagnoses: Counter[tuple[str, str]] = Counter()

    def add(self, measured: Measurement) -> None:
        photo = measured.photo
        self.statuses[photo.status] += 1
        self.flags.update(photo.flags)
        for leaf in measured.leaves:
            self.percents.append(leaf.severity_pct)
            self._diagnoses[leaf.disease or "", leaf.grade] += 1
        if photo.plant_cover_pct is not None:
            self.percents.append(photo.plant_cover_pct)
            self._diagnoses[photo.disease or "", "" if photo.disease else "healthy"] += 1

    @property
    def mean(self) -> float | None:
        return fmean(self.percents) if self.percents else None

    @property
    def median(self) -> float | None:
        return median(self.percents) if self.percents else None

    @property
    def diagnoses(self) -> list[tuple[str, int]]:
        """Each disease and grade with its count, the healthy first."""
        return [(" ".join(key).strip(), count) for key, count in sorted(self._diagnoses.items())]

    def lines(self) -> list[str]:
        total = self.statuses.total()
        counts = [f"Measured {self.statuses['ok']:,} of {total:,} photo{'s' * (total != 1)}"]
        for status, words in (("no_leaf", "with no leaf"), ("error", "failed")):
            counts += [f"{self.statuses[status]:,} {words}"] if self.statuses[status] else []
        lines = [", ".join(counts) + "."]
        if self.percents:
            lines.append(
                f"{self.units.capitalize()}: {len(self.percents):,}. "
                f"Mean {self.quantity} {self.mean:.1f} %, median {self.median:.1f} %."
            )
            lines += [f"{count:>8,}  {diagnosis}" for diagnosis, count in self.diagnoses]
        if self.flags:
            lines.append(
                "Flagged photos: " + ", ".join(f"{n:,} {flag}" for flag, n in self.flags.most_common())
            )
        return lines
