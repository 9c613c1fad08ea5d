"""`report.html` of an evaluation: one file, with its pictures inside."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from leafgauge.core.classes import Classes
from leafgauge.core.version import __version__
from leafgauge.core.words import count_of
from leafgauge.evaluation.predictions.sources import ModelSource, Source
from leafgauge.evaluation.result import Evaluation
from leafgauge.evaluation.saliency_pictures import response_pictures
from leafgauge.evaluation.worst_photos import pictures, worst_amounts, worst_diagnoses
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.reports.colours import legend
from leafgauge.reports.figures import data_url, plot_png
from leafgauge.reports.glossary import glossary
from leafgauge.reports.methods import model_in_words, model_origin
from leafgauge.reports.pages import Report
from leafgauge.scoring.class_matching import ClassMatch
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
    values = {
        "result": result,
        "metrics": result.metrics,
        "by_severity": by_severity,
        "scatter": data_url(plot_png(partial(_scatter, result.photos, by_severity), (4.8, 4.8), 200), "png"),
        "worst_amounts": amounts,
        "worst_diagnoses": diagnoses,
        "pictures": pictures([photo for photo in photos if photo.name in shown], source, match),
        "responses": responses,
        "legend": legend(Classes(("background", *leaf, *match.diseases))),
        "terms": glossary("evaluation").values(),
        "methods": _methods(result, source),
    }
    Report("leafgauge.evaluation", "evaluation.html", values).write(path)


def _methods(result: Evaluation, source: Source) -> str:
    metrics = result.metrics
    predicted = f"the saved outlines '{metrics['source']['name']}'."
    if isinstance(source, ModelSource):
        model = metrics["source"] | {"method": source.model.config.method} | model_origin(source.model.config)
        predicted = f"those of {model_in_words(model)}"
    steps, zoom = metrics["training_steps"], metrics["source"]["zoom"]
    sentences = [
        f"With the software leafgauge {__version__}, the reference outlines of "
        f"{count_of(metrics['photos'], 'photo')} were compared with {predicted}",
        f"The network's last training took {steps:,} steps." if steps else "",
        f"Photos were resized by a factor of {zoom:g}." if zoom else "",
        "The overlap of lesions was measured as intersection over union (IoU) and as the F1 score, both over "
        f"all photos' pixels together and for each photo. Agreement in {result.amount} was measured by Lin's "
        "concordance correlation coefficient (CCC) and the mean absolute error.",
    ]
    if metrics["mask_ap"] is not None:
        sentences.append(
            "The detection of single objects was measured as average precision (AP) over IoU thresholds from "
            "0.5 to 0.95, as in the Common Objects in Context (COCO) benchmark."
        )
    if partly := metrics["partly_marked_photos"]:
        sentences.append(f"Of {partly:,} photos only parts had been marked, and only those were scored.")
    if seen := metrics["trained_on_photos"]:
        sentences.append(f"The model had been trained on {seen:,} of these photos.")
    return " ".join(filter(None, sentences))


def _scatter(photos: Sequence[PhotoScore], by_severity: bool, figure: "Figure") -> None:
    """Plot predicted against labelled amounts. No text of the user's enters the plot."""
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
        # They are drawn below zero, where they can't be read as healthy.
        axes.scatter(missed, [-0.04 * top] * len(missed), 28, "#a3400f", marker="x", label="no leaf found")
        figure.legend(loc="outside upper right")
    amount = "severity, % of leaf" if by_severity else "cover, % of photo"
    limits = (-(0.07 if missed else 0.02) * top, top)
    axes.set(xlim=limits, ylim=limits, xlabel=f"Labelled {amount}", ylabel=f"Predicted {amount}", aspect=1)
    axes.spines[["top", "right"]].set_visible(False)
