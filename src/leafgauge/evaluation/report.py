"""`report.html` of an evaluation: one file, with its pictures inside."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from leafgauge.core.classes import Classes
from leafgauge.evaluation.responses import response_pictures
from leafgauge.evaluation.result import Evaluation
from leafgauge.evaluation.sources import ModelSource, Source
from leafgauge.evaluation.worst import pictures, worst_amounts, worst_diagnoses
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.reports.colours import legend
from leafgauge.reports.figures import data_url, plot_png
from leafgauge.reports.pages import write_page
from leafgauge.scoring.matching import ClassMatch
from leafgauge.scoring.scorecard import PhotoScore

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def write_report(
    path: Path, result: Evaluation, match: ClassMatch, source: Source, photos: Sequence[LabelledPhoto]
) -> None:
    by_severity = match.leaf_gap is None
    amounts = worst_amounts(result.photos, by_severity=by_severity)
    diagnoses = worst_diagnoses(result.photos, by_name=result.metrics["disease_accuracy"] is not None)
    shown = {photo.name for photo in (*amounts, *diagnoses)}
    leaf = ("leaf",) if match.labelled.has_leaf or match.predicted.has_leaf else ()
    responses = (
        response_pictures(source.model, source.zoom, photos, result.photos)
        if isinstance(source, ModelSource)
        else {}
    )
    write_page(
        path,
        "evaluation.html",
        package="leafgauge.evaluation",
        result=result,
        metrics=result.metrics,
        by_severity=by_severity,
        scatter=data_url(plot_png(partial(_scatter, result.photos, by_severity), (4.8, 4.8), 200), "png"),
        worst_amounts=amounts,
        worst_diagnoses=diagnoses,
        pictures=pictures([photo for photo in photos if photo.name in shown], source, match),
        responses=responses,
        legend=legend(Classes(("background", *leaf, *match.diseases))),
    )


def _scatter(photos: Sequence[PhotoScore], by_severity: bool, figure: "Figure") -> None:
    """Predicted against labelled amounts. No text of the user's enters the plot."""
    pairs = [
        (photo.truth.amount_pct(by_severity), photo.predicted.amount_pct(by_severity)) for photo in photos
    ]
    points = [(x, y) for x, y in pairs if x is not None and y is not None]
    missed = [x for x, y in pairs if x is not None and y is None]
    top = 1.05 * max([1.0, *missed, *map(max, points)])
    axes = figure.subplots()
    axes.axline((0, 0), slope=1, color="#9aa89f", linewidth=1, zorder=1)
    axes.scatter([x for x, _ in points], [y for _, y in points], 18, "#27744a", alpha=0.6, linewidths=0)
    if missed:
        # Below the axis' zero, where they can't be read as healthy.
        axes.scatter(missed, [-0.04 * top] * len(missed), 28, "#a3400f", marker="x", label="no leaf found")
        figure.legend(loc="outside upper right")
    amount = "severity, % of leaf" if by_severity else "cover, % of photo"
    limits = (-(0.07 if missed else 0.02) * top, top)
    axes.set(xlim=limits, ylim=limits, xlabel=f"Labelled {amount}", ylabel=f"Predicted {amount}", aspect=1)
    axes.spines[["top", "right"]].set_visible(False)
