"""What `evaluate` returns, and its forms as a table and as text."""

import csv
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from leafgauge.core.files import replacing
from leafgauge.core.spreadsheets import escape_cell
from leafgauge.evaluation.remarks import Remarks
from leafgauge.scoring.overlap import overlap_scores
from leafgauge.scoring.scorecard import PhotoScore, partly_marked_warning

if TYPE_CHECKING:
    import pandas as pd

# The terminal and the report lead with these figures. Each has a title and a format.
LEADING = {
    "lesion_iou": ("Lesion IoU", "{:.3f}"),
    "lesion_f1": ("Lesion F1", "{:.3f}"),
    "lesion_iou_per_photo": ("Lesion IoU per photo", "{:.3f}"),
    "lesion_f1_per_photo": ("Lesion F1 per photo", "{:.3f}"),
    "leaf_iou": ("Whole-leaf IoU", "{:.3f}"),
    "severity_ccc": ("Severity CCC", "{:.3f}"),
    "severity_mae": ("Severity error, points", "{:.2f}"),
    "severity_bias": ("Severity bias, points", "{:+.2f}"),
    "disease_accuracy": ("Disease accuracy", "{:.3f}"),
    "grade_accuracy": ("Grade accuracy", "{:.3f}"),
    "grade_mean_accuracy": ("Mean over grades", "{:.3f}"),
    "box_ap": ("Box AP", "{:.3f}"),
    "mask_ap": ("Mask AP", "{:.3f}"),
    "parameters": ("Parameters", "{:,}"),
    "gflops": ("GFLOPs at 224 x 224", "{:.2f}"),
    "training_minutes": ("Training minutes", "{:.1f}"),
    "seconds_per_photo": ("Seconds per photo", "{:.3g}"),
}


@dataclass(frozen=True)
class Evaluation:
    """The scores that `evaluate` returns. Printing it shows the main figures.

    Attributes:
        metrics: Every figure, as in `metrics.json`. One that can't be computed is None, and
            `metrics["missing"]` has the reason.
        photos: Each photo's pixel counts, severity and diagnosis, as labelled and as predicted.
        remarks: Each photo's flags, and whether it is among the training photos.

    Example:
        >>> result = evaluate("my-set")
        >>> result.metrics["lesion_iou"], result.metrics["severity_mae"]
    """

    metrics: dict[str, Any] = field(repr=False)
    photos: list[PhotoScore] = field(repr=False)
    remarks: list[Remarks] = field(repr=False)

    def _rows(self) -> list[dict[str, Any]]:
        return [_row(*pair) for pair in zip(self.photos, self.remarks, strict=True)]

    def to_pandas(self) -> "pd.DataFrame":
        """Tabulate the scores of each photo.

        Returns:
            A row for each photo, with the columns of `scores.csv`.

        Example:
            >>> evaluate("my-set").to_pandas().nsmallest(5, "lesion_iou")
        """
        import pandas as pd

        return pd.DataFrame(self._rows())

    def write_table(self, path: Path) -> None:
        """Write the table of `to_pandas` to the CSV file `path`."""
        rows = self._rows()
        with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(rows[0])
            writer.writerows(map(_cell, row.values()) for row in rows)

    def figures(self) -> list[tuple[str, str | None, str | None]]:
        """Return each leading figure's title, its value as text, and the reason if it has no value."""
        values, reasons = self.metrics, self.metrics["missing"]
        return [
            (title, None if values[key] is None else form.format(values[key]), reasons.get(key))
            for key, (title, form) in LEADING.items()
        ]

    def warning(self) -> str | None:
        """Return what a reader of the figures must know, such as that photos were left out, or None."""
        warnings, total = list(filter(None, [self.metrics["source"]["caveat"]])), len(self.photos)
        if refused := self.metrics["refused_photos"]:
            warnings.append(f"Photos left out of every figure, for a fault in their files: {refused:,}.")
        if seen := self.metrics["trained_on_photos"]:
            warnings.append(
                f"The model was trained on {seen:,} of these {total:,} photos, so these figures overstate "
                "how it does on new ones. Score it on other photos too."
            )
        if partly := self.metrics["partly_marked_photos"]:
            warnings.append(partly_marked_warning(partly, total))
        if missed := self.metrics["missed_leaves"]:
            warnings.append(
                f"No leaf was found in {missed:,} of {total:,} photos. They count as wrong in every "
                "overlap and accuracy, and have no severity to compare."
            )
        return " ".join(warnings) or None

    def lines(self) -> list[str]:
        """Return the summary that the command prints, line by line."""
        title = f"{self.metrics['source']['name']} on {len(self.photos):,} photos of {self.metrics['data']}"
        figures = [f"  {name:<24}{value or f'missing: {reason}'}" for name, value, reason in self.figures()]
        return [
            title,
            *self.metrics["notes"],
            *figures,
            *self._subset_lines(),
            *filter(None, [self.warning()]),
        ]

    @property
    def amount(self) -> str:
        """The quantity whose errors are reported: "severity", or "cover" if no leaves are marked."""
        return "severity" if self.metrics["grade_confusion"] else "cover"

    def subsets(self) -> dict[str, dict[str, Any]]:
        """Return the subsets of the photos that have figures of their own, by title."""
        flags = self.metrics["flags"] or {}
        parts = {
            "Without leaked photos": self.metrics["without_leaks"],
            "Flagged": flags.get("flagged"),
            "Not flagged": flags.get("unflagged"),
        }
        return {title: part for title, part in parts.items() if part and part["photos"]}

    def _subset_lines(self) -> list[str]:
        def listed(values: dict[str, Any], titles: dict[str, str]) -> str:
            known = ((title, values[key]) for key, title in titles.items() if values[key] is not None)
            return ", ".join(
                f"{title} {value:{'.3f' if isinstance(value, float) else ','}}" for title, value in known
            )

        titles = {"photos": "photos", "lesion_f1": "lesion F1", "mae": f"{self.amount} error"}
        lines = [f"  {name:<24}{listed(part, titles)}" for name, part in self.subsets().items()]
        if tiles := self.metrics["classifier"]:
            counts = {key: key.upper() for key in ("tp", "fp", "tn", "fn", "f1")}
            lines.insert(0, f"  {'Tile classifier':<24}{listed(tiles, counts)}")
        return lines

    def __str__(self) -> str:
        return "\n".join(self.lines())


def _row(photo: PhotoScore, remarks: Remarks) -> dict[str, Any]:
    truth, predicted = photo.truth, photo.predicted
    lesion = overlap_scores(*photo.lesion)
    return {
        "photo": photo.name,
        "labelled_severity_pct": truth.severity_pct,
        "predicted_severity_pct": predicted.severity_pct,
        "labelled_cover_pct": truth.cover_pct,
        "predicted_cover_pct": predicted.cover_pct,
        "labelled_disease": truth.disease,
        "predicted_disease": predicted.disease,
        "labelled_grade": truth.level,
        "predicted_grade": predicted.level,
        **{f"lesion_{name}": value for name, value in lesion.items()},
        "leaf_iou": overlap_scores(*photo.whole_leaf)["iou"] if photo.whole_leaf else None,
        "flags": ";".join(remarks.flags),
        "leaked": "yes" if remarks.leaked else "",
    }


def _cell(value: str | float | None) -> str:
    if value is None:
        return ""
    return escape_cell(value) if isinstance(value, str) else f"{value:.3f}"
