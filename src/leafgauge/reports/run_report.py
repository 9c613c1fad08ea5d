"""`report.html`: the distribution of severity, and a gallery that the browser builds a page at a time."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from leafgauge.core.classes import Classes
from leafgauge.measuring.flags import FACTS, doubts
from leafgauge.measuring.rows import PhotoRow
from leafgauge.reports.colours import heat_legend, legend
from leafgauge.reports.glossary import STATUSES, flag_term, glossary
from leafgauge.reports.methods import measuring_paragraph, plain_caveat
from leafgauge.reports.overview import Overview
from leafgauge.reports.pages import Report

_BINS = 20
_CHUNK = 500
# The table of photos: each field of a photo in gallery.js, and the column whose name it takes.
_CANOPY_COLUMNS = {
    "name": "photo",
    "percent": "plant_cover_pct",
    "rating": "scale_class",
    "disease": "disease",
    "lesionArea": "lesion_mm2",
    "flagWords": "flags",
    "review": "review",
    "message": "message",
}
_LEAF_COLUMNS = {
    "name": "photo",
    "percent": "severity_pct",
    "rating": "scale_class",
    "disease": "disease",
    "grade": "grade",
    "leaves": "leaves",
    "leafArea": "leaf_mm2",
    "lesionArea": "lesion_mm2",
    "flagWords": "flags",
    "review": "review",
    "message": "message",
}


@dataclass(frozen=True)
class Histogram:
    bin_pct: float
    counts: list[int]  # A bin includes its lower bound, and the last one its upper bound too.
    count_step: int  # The four lines of the grid are this far apart.


def histogram(percents: np.ndarray) -> Histogram:
    """Over the smallest round range that holds every value, so that a mild trial is not one bar."""
    top = next((top for top in (2, 5, 10, 20, 50) if percents.max() < top), 100)
    counts = np.histogram(percents, _BINS, (0, top))[0].tolist()
    quarter = math.ceil(max(counts) / 4)
    unit = 10 ** (len(str(quarter)) - 1)
    return Histogram(top / _BINS, counts, math.ceil(quarter / unit) * unit)


def write_report(
    path: Path, run: dict[str, Any], classes: Classes, photos: Iterable[PhotoRow], overview: Overview
) -> None:
    """Into the results folder, whose pictures it links to."""
    run_report(run, classes, photos, overview).write(path)


def run_report(
    run: dict[str, Any], classes: Classes, photos: Iterable[PhotoRow], overview: Overview
) -> Report:
    """`run` is the content of `run.json`. `photos` are read once, as the report is written."""
    terms = glossary("results")
    columns = _LEAF_COLUMNS if classes.has_leaf else _CANOPY_COLUMNS
    values = {
        "run": run,
        "caveat": plain_caveat(run["model"].get("caveat") or ""),
        "overview": overview,
        "histogram": histogram(np.asarray(overview.percents)) if overview.percents else None,
        "legend": legend(classes),
        "heat_legend": heat_legend(),
        "facts": FACTS,
        "columns": {key: terms[column] for key, column in columns.items()},
        "words": {"flags": {flag: flag_term(flag) for flag in overview.flags}, "statuses": STATUSES},
        "methods": measuring_paragraph(run),
        "photo_chunks": _chunks(map(_gallery_entry, photos)),
    }
    return Report("leafgauge.reports", "report.html", values)


def _chunks(entries: Iterator[list[Any]]) -> Iterator[list[list[Any]]]:
    """Encoding one photo at a time is slow, and all at once takes memory."""
    while chunk := list(islice(entries, _CHUNK)):
        yield chunk


def _gallery_entry(row: PhotoRow) -> list[Any]:
    """List a photo's values in the order that gallery.js reads them."""
    percent = row.plant_cover_pct if row.severity_pct is None else row.severity_pct
    percent = None if percent is None else round(percent, 3)
    facts = [row.disease, row.grade, row.leaves, row.flags, doubts(row.flags), row.message, row.review]
    areas = [None if area is None else round(area, 3) for area in (row.leaf_mm2, row.lesion_mm2)]
    return [row.photo, row.status, percent, *facts, *areas, row.scale_class]
