"""`corrections/review.json`: the state of each reviewed photo."""

import base64
import json
import os
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from pydantic import TypeAdapter

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.files import replacing
from leafgauge.core.folders import MARKER_PREFIX

FORMAT = 2
RECORD_FILE = "review.json"
STAGED, EXCLUDED = ".staged", ".excluded"

_CELLS = 6
_SAMPLES = 192  # A photo is sampled at this many points along each side.


@dataclass(frozen=True)
class Likeness:
    """Enough of a photo to know it again under another name."""

    width: int
    height: int
    colours: str  # This holds the mean RGB of each cell of a grid, in base64.

    @classmethod
    def of(cls, photo: np.ndarray) -> "Likeness":
        samples = cv2.resize(photo, (_SAMPLES, _SAMPLES), interpolation=cv2.INTER_NEAREST)
        cells = cv2.resize(samples, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
        return cls(photo.shape[1], photo.shape[0], base64.b64encode(cells.tobytes()).decode())


@dataclass(frozen=True)
class State:
    review: Literal["accepted", "corrected", "excluded"]
    revision: int  # It changes with every change of the review.
    # It is None if the photo was excluded without a mask.
    mask: Literal["model-labelled", "corrected"] | None = None
    likeness: Likeness | None = None
    has_leaf_mask: bool = False  # Without one, as in all of format 1, the leaves are the separate regions.
    digest: str | None = None  # The photo's file had this digest when the tables first followed the review.

    @property
    def review_if_included(self) -> Literal["accepted", "corrected"]:
        return "corrected" if self.mask == "corrected" else "accepted"


@dataclass(frozen=True)
class Record:
    format: int = FORMAT
    classes: tuple[str, ...] = ()  # A class's place is its value in the masks, so the list only grows.
    changed: str | None = None  # Only this photo's files may not be in place yet.
    photos: dict[str, State] = field(default_factory=dict)


_ADAPTER = TypeAdapter(Record)


def read_record(folder: Path) -> Record:
    path = folder / RECORD_FILE
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        is_ours = (folder / f"{MARKER_PREFIX}review").exists()
        remains = chain(folder.glob("review*"), folder.glob("masks/**/*.png"))
        if is_ours and any(remains) and not path.exists():  # Another process may just have written it.
            raise lost_record_error(folder) from None
        return Record()
    return _parsed(path, (status.st_ino, status.st_mtime_ns, status.st_size))


def lost_record_error(folder: Path) -> LeafgaugeError:
    return LeafgaugeError(
        f"{folder / RECORD_FILE}, which lists the reviews, is missing; a sync tool may have renamed it. Put "
        f"it back. To do without the reviews, move {folder.name}/ away and measure with --overwrite."
    )


@lru_cache(maxsize=2)
def _parsed(path: Path, _stamp: tuple[int, ...]) -> Record:
    try:
        content = json.loads(path.read_bytes())
        if content["format"] > FORMAT:
            raise LeafgaugeError(
                f"{path} has format {content['format']}, from a newer leafgauge; this one reads {FORMAT}. "
                "Upgrade leafgauge."
            )
        record = _ADAPTER.validate_python(content)
    except (ValueError, KeyError, TypeError):
        raise LeafgaugeError(f"{path} is damaged. Restore it from a backup.") from None
    if not any((path.parent / hidden).exists() for hidden in (STAGED, EXCLUDED)):
        # A copy without the hidden files has no masks of excluded photos. They stay excluded.
        for name, state in record.photos.items():
            if state.review == "excluded":
                record.photos[name] = replace(state, mask=None, likeness=None, has_leaf_mask=False)
    return record


def write_record(folder: Path, record: Record) -> None:
    write_durably(folder / RECORD_FILE, _ADAPTER.dump_json(record, indent=1) + b"\n")
    _parsed.cache_clear()  # A disk's clock may be too coarse to show the change.


def write_durably(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as partial, partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
