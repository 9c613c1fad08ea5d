"""Scores of class maps against their labels, gathered a photo at a time."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from leafgauge.core.classes import LEAF, Classes
from leafgauge.labels.sample import is_more_than_borders, is_mostly_unmarked
from leafgauge.measuring.summary import SEVERE_AT
from leafgauge.scoring.agreement import agreement
from leafgauge.scoring.class_matching import ClassMatch, unknown
from leafgauge.scoring.diagnosis import HEALTHY, NO_LEAF, Reading, accuracy, confusion, grades_of
from leafgauge.scoring.overlap import mean_of, overlap_counts, pixel_confusion, pooled_and_mean, unscored

HEADLINE = (
    "lesion_iou",
    "lesion_f1",
    "leaf_iou",
    "severity_ccc",
    "severity_mae",
    "disease_accuracy",
    "grade_accuracy",
)

Counts = tuple[int, int, int]  # They count the pixels in both, the labelled pixels and the predicted pixels.


@dataclass(frozen=True)
class PhotoScore:
    """All that is kept of a photo: a few numbers, whatever its size."""

    name: str
    truth: Reading
    predicted: Reading
    lesion: Counts  # These count lesions of any disease.
    whole_leaf: Counts | None
    by_class: dict[int, Counts]  # The keys are the labels' indices of the classes that both sides have.
    is_partly_marked: bool = False  # More of it is unmarked than the borders of its outlines.


def partly_marked_warning(count: int, total: int) -> str:
    return (
        f"Parts of {count:,} of the {total:,} photos are not marked, and only marked pixels were scored. "
        "Strokes avoid the edges, where models err, so whole masks may give far lower figures."
    )


class Scorecard:
    """Gathers scores photo by photo. Give `predicted_classes` if the predictions' differ from the labels'."""

    def __init__(
        self, classes: Classes, severe_at: float = SEVERE_AT, *, predicted_classes: Classes | None = None
    ) -> None:
        self.match = ClassMatch(classes, predicted_classes or classes)
        self.severe_at = severe_at
        self.photos: list[PhotoScore] = []

    def add(
        self, name: str, truth_map: np.ndarray, predicted_map: np.ndarray, unmarked: np.ndarray | None = None
    ) -> None:
        self.photos.append(self.score(name, truth_map, predicted_map, unmarked))

    def score(
        self, name: str, truth_map: np.ndarray, predicted_map: np.ndarray, unmarked: np.ndarray | None = None
    ) -> PhotoScore:
        """Score one photo without recording it. It is safe to call from several threads."""
        # Only marked pixels count. If there are none, one pixel of background stands for the photo.
        if unmarked is not None:
            truth_map, predicted_map = (
                np.zeros((1, 1), np.uint8) if unmarked.all() else plane[~unmarked][None]
                for plane in (truth_map, predicted_map)
            )
        ours, theirs = self.match.labelled, self.match.predicted
        pixels = pixel_confusion(truth_map, predicted_map, (len(ours.names), len(theirs.names)))
        truth = Reading.of(truth_map, ours, self.severe_at)
        predicted = Reading.of(predicted_map, theirs, self.severe_at)
        if is_mostly_unmarked(unmarked):
            truth, predicted = (
                replace(side, severity_pct=None, cover_pct=None, level=None) for side in (truth, predicted)
            )
        disease = self.match.shared_names.get(predicted.disease, predicted.disease)
        return PhotoScore(
            name,
            truth,
            replace(predicted, disease=disease),
            overlap_counts(pixels, np.s_[ours.first_disease :], np.s_[theirs.first_disease :]),
            None if self.match.leaf_gap else overlap_counts(pixels, np.s_[LEAF:], np.s_[LEAF:]),
            {
                row: overlap_counts(pixels, np.s_[row : row + 1], np.s_[column : column + 1])
                for row, column in self.match.predicted_ids.items()
            },
            is_more_than_borders(unmarked),
        )

    def headline(self) -> dict[str, float | None]:
        metrics = self.metrics()
        return {key: metrics[key] for key in HEADLINE}

    def metrics(self) -> dict[str, Any]:
        """Return every score, as in metrics.json.

        `missing` has the reason for each top-level figure that is None.
        """
        pixels, grades = self._pixels(), self._grades()
        truths, guesses = [p.truth for p in self.photos], [p.predicted for p in self.photos]
        pairs = list(zip(truths, guesses, strict=True))
        severity = agreement([r.severity_pct for r in truths], [r.severity_pct for r in guesses])
        cover = agreement([r.cover_pct for r in truths], [r.cover_pct for r in guesses])
        disease_pairs = [(a.disease, b.disease) for a, b in pairs]
        whole_pairs = [(a, b) for a, b in pairs if a.cover_pct is not None]
        grade_pairs = [(a.grade, b.grade) for a, b in whole_pairs]

        leaf_gap, name_gap = self.match.leaf_gap, self._name_gap({truth.disease for truth in truths})
        area_gap = leaf_gap or ("the masks are mostly unmarked" if pairs and not whole_pairs else None)
        no_pairs = None if severity.n else "no photo has a leaf in both its labels and its prediction"
        no_lesion = "no lesion is labelled or predicted"
        # Each entry has the figure, a reason that rules it out, and the reason to give if it is undefined
        # anyway.
        figures = {
            "lesion_iou": (pixels["lesion"]["pooled"]["iou"], None, no_lesion),
            "lesion_f1": (pixels["lesion"]["pooled"]["f1"], None, no_lesion),
            "lesion_iou_per_photo": (pixels["lesion"]["mean"]["iou"], None, no_lesion),
            "lesion_f1_per_photo": (pixels["lesion"]["mean"]["f1"], None, no_lesion),
            "leaf_iou": (pixels["whole_leaf"]["pooled"]["iou"], leaf_gap, "no leaf is labelled or predicted"),
            "severity_ccc": (severity.ccc, area_gap or no_pairs, "it needs photos that differ in severity"),
            "severity_mae": (severity.mae, area_gap or no_pairs, ""),
            "severity_bias": (severity.bias, area_gap or no_pairs, ""),
            "disease_accuracy": (accuracy(disease_pairs), name_gap, "there are no photos"),
            "grade_accuracy": (accuracy(grade_pairs), area_gap or name_gap, "there are no photos"),
            "grade_mean_accuracy": (
                mean_of([grade["accuracy"] for grade in grades.values()]),
                area_gap or name_gap,
                "no leaf is labelled",
            ),
            "level_accuracy": (accuracy([(a.level, b.level) for a, b in whole_pairs]), area_gap, "no photos"),
        }
        values = {key: None if gap else value for key, (value, gap, _) in figures.items()}
        diseases = self.match.diseases
        return values | {
            "photos": len(self.photos),
            "partly_marked_photos": sum(photo.is_partly_marked for photo in self.photos),
            "missed_leaves": sum(a != NO_LEAF == b for a, b in disease_pairs),
            "missing": {key: gap or why for key, (_, gap, why) in figures.items() if values[key] is None},
            "pixels": pixels,
            "severity": asdict(severity),
            "cover": asdict(cover),
            "grades": grades,
            "disease_confusion": confusion(disease_pairs, diseases),
            "grade_confusion": None if leaf_gap else confusion(grade_pairs, grades_of(diseases)),
        }

    def _name_gap(self, diagnoses: set[str]) -> str | None:
        """Say why diagnoses can't be scored if the labels name a disease that the model has no class for."""
        known = self.match.shared_names.values()
        lacking = [name for name in self.match.labelled.diseases if name in diagnoses and name not in known]
        return unknown(lacking) if lacking else None

    def _pixels(self) -> dict[str, Any]:
        by_class = {
            name: pooled_and_mean([photo.by_class[index] for photo in self.photos])
            if index in self.match.predicted_ids
            else unscored(unknown([name]))
            for index, name in enumerate(self.match.labelled.names)
            if index
        }
        for name in self.match.predicted.names[1:]:
            by_class.setdefault(self.match.shared_names[name], unscored("the labels have no such class"))
        gap = self.match.leaf_gap
        leaves = [photo.whole_leaf for photo in self.photos if photo.whole_leaf]
        return {
            "lesion": pooled_and_mean([photo.lesion for photo in self.photos]),
            "whole_leaf": unscored(gap) if gap else pooled_and_mean(leaves),
            "classes": by_class,
        }

    def _grades(self) -> dict[str, dict[str, Any]]:
        """Return for each grade the share of the photos labelled with it that were given it."""
        grades = {}
        for disease in (HEALTHY, *self.match.labelled.diseases):
            gap = self.match.leaf_gap or self._name_gap({disease})
            for grade in [HEALTHY] if disease == HEALTHY else grades_of([disease]):
                pairs = [(grade, p.predicted.grade) for p in self.photos if p.truth.grade == grade]
                reason = gap or (None if pairs else "no photo is labelled with this grade")
                right = None if reason else accuracy(pairs)
                grades[grade] = {"photos": len(pairs), "accuracy": right, "missing": reason}
        return grades
