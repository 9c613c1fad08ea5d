"""The list of photos that the gallery shows, and their small pictures."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from PIL import Image

from leafgauge.measuring.rows import PhotoRow
from leafgauge.results.corrections import State
from leafgauge.results.pictures import overlay_jpeg

THUMBNAIL_PX = 480

_COLUMNS = ("name", "status", "percent", "disease", "grade", "flags", "message", "review", "revision")


def doubtful_first(rows: Iterable[PhotoRow]) -> list[PhotoRow]:
    """Photos without a leaf, then by doubt, then by flags. Last come those that can't be looked at."""
    rank = {"no_leaf": 0, "ok": 1, "error": 2}
    return sorted(rows, key=lambda row: (rank[row.status], -(row.doubt or 0), -len(row.flags)))


def listing(
    rows: Iterable[PhotoRow], states: Mapping[str, State], newer: Mapping[str, dict[str, Any]]
) -> dict[str, Any]:
    """`newer` has the figures of photos that were edited since the tables were written."""
    entries = []
    for row in rows:
        percent = row.plant_cover_pct if row.severity_pct is None else row.severity_pct
        figures = [row.status, percent, row.disease, row.grade]
        if row.photo in newer:
            figures = [newer[row.photo][column] for column in _COLUMNS[1:5]]
        state = states.get(row.photo)
        review = (state.review, state.revision) if state else ("", 0)
        entries.append([row.photo, *figures, row.flags, row.message, *review])
    return {"columns": _COLUMNS, "rows": entries}


def thumbnail_of(overlay_path: str) -> bytes:
    with Image.open(overlay_path) as image:
        image.thumbnail((THUMBNAIL_PX, THUMBNAIL_PX), reducing_gap=1)
        return overlay_jpeg(np.asarray(image))
