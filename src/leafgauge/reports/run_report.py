"""`report.html`: the distribution of severity, and a gallery that the browser builds a page at a time."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from leafgauge.core.classes import Classes
from leafgauge.measuring.flags import FACTS, FLAGS, doubts
from leafgauge.measuring.rows import PhotoRow
from leafgauge.reports.colours import heat_legend, legend
from leafgauge.reports.methods import measuring_paragraph
from leafgauge.reports.overview import Overview
from leafgauge.reports.pages import write_page

_BINS = 20
_CHUNK = 500


@dataclass(frozen=True)
class Histogram:
    bin_pct: float
    counts: list[int]  # a bin includes its lower bound, and the last one its upper bound too
    count_step: int  # between the four lines of the grid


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
    write_page(
        path,
        "report.html",
        run=run,
        overview=overview,
        histogram=histogram(np.asarray(overview.percents)) if overview.percents else None,
        legend=legend(classes),
        heat_legend=heat_legend(),
        flags=[(flag, count, FLAGS.get(flag, "")) for flag, count in overview.flags.most_common()],
        facts=FACTS,
        methods=measuring_paragraph(run),
        photo_chunks=_chunks(map(_gallery_entry, photos)),
    )


def _chunks(entries: Iterator[list[Any]]) -> Iterator[list[list[Any]]]:
    """Encoding one photo at a time is slow, and all at once takes memory."""
    while chunk := list(islice(entries, _CHUNK)):
        yield chunk


def _gallery_entry(row: PhotoRow) -> list[Any]:
    """In the order that gallery.js reads."""
    percent = row.plant_cover_pct if row.severity_pct is None else row.severity_pct
    percent = None if percent is None else round(percent, 3)
    facts = [row.disease, row.grade, row.leaves, row.flags, doubts(row.flags), row.message, row.review]
    return [row.photo, row.status, percent, *facts]
