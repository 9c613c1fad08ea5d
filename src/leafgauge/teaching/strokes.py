"""The strokes that were drawn on a results folder's photos, kept in its `strokes.json`."""

import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from leafgauge.core.brush import under_stroke
from leafgauge.core.classes import UNMARKED
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import write_text

STROKES_FILE = "strokes.json"
FORMAT = 1
_Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]


class Stroke(BaseModel):
    model_config = ConfigDict(frozen=True)

    photo: str  # This is the SHA-256 of its file, so that a stroke follows a photo that is renamed.
    class_name: str  # This is background, leaf, or a kind of lesion.
    points: tuple[tuple[_Coordinate, _Coordinate], ...] = Field(min_length=1, max_length=20_000)
    width: float = Field(gt=0, le=8000)


class _Stored(BaseModel):
    format: int = Field(default=FORMAT, le=FORMAT)
    id: str = ""  # It lets a lesson tell these strokes from others on the same photos.
    strokes: list[Stroke]


def read_strokes(results_folder: Path) -> list[Stroke]:
    """Return the strokes in the order in which they were drawn."""
    return _read(results_folder).strokes


def strokes_id(results_folder: Path) -> str:
    """Return an id that stays the same from the folder's first stroke on, and is empty before that."""
    return _read(results_folder).id


def _read(results_folder: Path) -> _Stored:
    path = results_folder / STROKES_FILE
    try:
        return _Stored.model_validate_json(path.read_bytes()) if path.exists() else _Stored(strokes=[])
    except ValidationError:
        raise LeafgaugeError(
            f"{path} is damaged, or from a newer leafgauge. Restore it from a backup, or upgrade."
        ) from None


def write_strokes(results_folder: Path, strokes: Sequence[Stroke]) -> None:
    stored = _Stored(id=strokes_id(results_folder) or uuid.uuid4().hex, strokes=list(strokes))
    write_text(results_folder / STROKES_FILE, stored.model_dump_json() + "\n")


def marks_of(strokes: Sequence[Stroke], shape_hw: tuple[int, ...]) -> tuple[np.ndarray, tuple[str, ...]]:
    """Draw the strokes in order on an UNMARKED mask. Return it, and the names of its values."""
    names = tuple(dict.fromkeys(stroke.class_name for stroke in strokes))
    marks = np.full(shape_hw[:2], UNMARKED, np.uint8)
    for stroke in strokes:
        window, is_under = under_stroke(marks, list(stroke.points), stroke.width)
        window[is_under] = names.index(stroke.class_name)
    return marks, names
