"""The list of photos that the gallery shows, and their small pictures."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from leafgauge.measuring.flags import doubts
from leafgauge.measuring.rows import PhotoRow
from leafgauge.results.corrections import State
from leafgauge.results.pictures import overlay_jpeg
from leafgauge.review.serving.page_words import in_page_words

THUMBNAIL_PX = 400

_COLUMNS = (
    "name", "status", "percent", "lesion_mm2", "disease", "grade", "review", "flags", "doubts", "message",
    "revision",
)  # fmt: skip


def doubtful_first(rows: Iterable[PhotoRow]) -> list[PhotoRow]:
    """Photos without a leaf, then by doubt, then by flags. Last come those that can't be looked at."""
    rank = {"no_leaf": 0, "ok": 1, "error": 2}
    return sorted(rows, key=lambda row: (rank[row.status], -(row.doubt or 0), -len(doubts(row.flags))))


def listing(
    rows: Iterable[PhotoRow], states: Mapping[str, State], newer: Mapping[str, dict[str, Any]]
) -> dict[str, Any]:
    """`newer` has the figures of photos that were edited since the tables were written."""
    entries = []
    for row in rows:
        state = states.get(row.photo)
        entry: dict[str, Any] = {
            "name": row.photo,
            "status": row.status,
            "percent": row.plant_cover_pct if row.severity_pct is None else row.severity_pct,
            "lesion_mm2": row.lesion_mm2,
            "disease": row.disease,
            "grade": row.grade,
            "review": row.review,
            "flags": row.flags,
            "message": row.message and in_page_words(row.message),
            "revision": state.revision if state else 0,
        }
        entry |= newer.get(row.photo, {})
        entry["doubts"] = doubts(entry["flags"])
        entries.append([entry[column] for column in _COLUMNS])
    return {"columns": _COLUMNS, "rows": entries}


def thumbnail_of(overlay_path: str) -> bytes:
    """Reduced only as far as decoding does for free: by halves."""
    with Image.open(overlay_path) as image:
        share = THUMBNAIL_PX / max(image.size)
        if share > 1 / 2:
            return Path(overlay_path).read_bytes()
        image.draft("RGB", (math.ceil(image.width * share), math.ceil(image.height * share)))
        return overlay_jpeg(np.asarray(image))
