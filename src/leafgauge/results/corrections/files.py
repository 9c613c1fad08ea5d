"""Where a reviewed photo's copy and masks lie in `corrections/`."""

import io
import re
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.number_maps import LEAF_MASKS
from leafgauge.results.corrections.record import EXCLUDED, STAGED, Likeness, State, write_durably

IMAGES, MASKS = "images", "masks"
_STAGED_NAMES = {IMAGES: "photo", MASKS: "mask", LEAF_MASKS: "leaves"}
_LOSSLESS_PX = 4_000_000
_JPEG_SIDE_PX = 65_500
_BLOCK_PX = 4
_TOLERANCE = 16  # Saving a photo again moves a block's mean by less than this, and a new lesion by far more.
# A reader of labelled sets would pass over these names as hidden, or take them for a split, so they gain a _.
_SPECIAL_START = re.compile(r"(?<![^/])(?=_*\.)|^(?=_*(?:train|training|val|valid|validation|test)/)", re.I)


@dataclass(frozen=True)
class PhotoCopy:
    """A photo's upright pixels as a file, with none of its metadata, and so without its GPS position."""

    content: bytes
    suffix: str
    likeness: Likeness

    @classmethod
    def of(cls, photo: np.ndarray) -> "PhotoCopy":
        image, buffer = Image.fromarray(photo), io.BytesIO()
        is_lossless = image.width * image.height <= _LOSSLESS_PX or max(image.size) > _JPEG_SIDE_PX
        if is_lossless:
            image.save(buffer, "PNG", compress_level=1)
        else:
            image.save(buffer, "JPEG", quality=97, subsampling=0)
        return cls(buffer.getvalue(), ".png" if is_lossless else ".jpg", Likeness.of(photo))


def are_alike(one: np.ndarray, other: np.ndarray) -> bool:
    """Whether two pictures are one photo. The same leaf with one more pustule is not."""
    return one.shape == other.shape and cv2.norm(_blocks(one), _blocks(other), cv2.NORM_INF) <= _TOLERANCE


def _blocks(photo: np.ndarray) -> np.ndarray:
    rows, columns = (max(1, side // _BLOCK_PX) for side in photo.shape[:2])
    whole_blocks = photo[: rows * _BLOCK_PX, : columns * _BLOCK_PX]
    return cv2.resize(whole_blocks, (columns, rows), interpolation=cv2.INTER_AREA)


class CorrectionFiles:
    """One photo's files. Each kind has the name of its folder in the labelled set."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name = folder, name
        self._stem = _SPECIAL_START.sub("_", name).lstrip("/")

    def stage(self, kind: str, state: State, content: bytes, suffix: str = ".png") -> None:
        write_durably(self._folder / STAGED / f"{state.revision}-{_STAGED_NAMES[kind]}{suffix}", content)

    def find(self, kind: str, state: State) -> Path:
        staged = _with_suffixes(self._folder / STAGED, f"{state.revision}-{_STAGED_NAMES[kind]}", kind)
        if found := next(filter(Path.exists, [*staged, *self._paths(kind)]), None):
            return found
        raise LeafgaugeError(
            f"The correction of {self._name} has lost a file in {self._folder}. Restore it from a backup."
        )

    def find_all(self, state: State | None) -> dict[str, Path]:
        if state is None or state.mask is None:
            return {}
        return {
            kind: self.find(kind, state)
            for kind in _STAGED_NAMES
            if kind != LEAF_MASKS or state.has_leaf_mask
        }

    def settle(self, state: State | None) -> None:
        """Move the files to where `state` has them, and delete the others. It is safe to repeat this."""
        home, kept = self._folder / EXCLUDED if state and state.review == "excluded" else self._folder, set()
        for kind, path in self.find_all(state).items():
            target = home / kind / f"{self._stem}{path.suffix}"
            target.parent.mkdir(parents=True, exist_ok=True)
            kept.add(path.replace(target))
        for path in {path for kind in _STAGED_NAMES for path in self._paths(kind)} - kept:
            path.unlink(missing_ok=True)

    def _paths(self, kind: str) -> list[Path]:
        homes = self._folder, self._folder / EXCLUDED
        return [path for home in homes for path in _with_suffixes(home / kind, self._stem, kind)]


def _with_suffixes(folder: Path, stem: str, kind: str) -> list[Path]:
    return [folder / f"{stem}{suffix}" for suffix in ((".png", ".jpg") if kind == IMAGES else (".png",))]
