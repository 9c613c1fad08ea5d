"""The photos that a model was trained on, known by their bytes or by their look.

A look is stored as the signs of a photo's coarse detail: 256 bits, from which no picture can be made out.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from leafgauge.core.files import file_digest, write_text
from leafgauge.labels.checks.duplicates import look_of, turned_views
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.model_folder.config import LOOKS_FILE, TRAINED_ON_FILE

_BITS = 256
_SAME_DETAIL = 0.97  # A copy keeps the signs of at least this share of a photo's detail, by weight.
# This share of all signs must agree too, since a plain shape has only a few strong frequencies.
_SAME_SIGNS = 0.8


def look_code(detail: np.ndarray) -> str:
    return np.packbits(detail.ravel() > 0).tobytes().hex()


def write_list(path: Path, codes: Iterable[str]) -> None:
    write_text(path, "".join(f"{code}\n" for code in sorted(set(codes))))


def _read_list(path: Path) -> set[str]:
    text = path.read_text(encoding="ascii", errors="replace") if path.is_file() else ""
    return set(re.findall("[0-9a-f]{64}", text))


@dataclass(frozen=True)
class TrainedOn:
    digests: set[str]
    looks: set[str]

    @classmethod
    def read(cls, folder: Path) -> "TrainedOn":
        return cls(_read_list(folder / TRAINED_ON_FILE), _read_list(folder / LOOKS_FILE))

    def __bool__(self) -> bool:
        return bool(self.digests or self.looks)

    def __contains__(self, photo: LabelledPhoto) -> bool:
        if self.digests and file_digest(photo.photo_path) in self.digests:
            return True
        return bool(self.looks) and not isinstance(detail := look_of(photo), str) and self.has_look(detail)

    def has_look(self, detail: np.ndarray) -> bool:
        """Whether a training photo has this coarse detail, even if turned or mirrored."""
        if not detail.any():
            return False
        views = turned_views(detail[None])
        same_detail = (1 + self._signs @ views.T / np.abs(detail).sum()) / 2
        looks, turns = np.nonzero(same_detail >= _SAME_DETAIL)
        return bool((np.mean((self._signs[looks] > 0) == (views[turns] > 0), axis=1) >= _SAME_SIGNS).any())

    @cached_property
    def _signs(self) -> np.ndarray:
        bits = np.unpackbits(np.frombuffer(bytes.fromhex("".join(self.looks)), np.uint8))
        return 2 * bits.reshape(-1, _BITS).astype(np.float32) - 1
