"""Where a reviewed photo's copy and masks lie in `corrections/`."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.number_maps import LEAF_MASKS
from leafgauge.results.corrections.record import EXCLUDED, STAGED, Likeness, State, write_durably

_SUFFIXES = (".png", ".jpg")
_LOSSLESS_PX = 4_000_000
_JPEG_SIDE_PX = 65_500
_BLOCK_PX = 4
_TOLERANCE = 16  # in a block's mean: above what saving again does, and far below a new lesion
# What a reader of labelled sets would pass over as hidden, or take for a split, and what that is changed to.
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
    """Even the same leaf in the same rig, with one more pustule, is another photo."""
    return one.shape == other.shape and cv2.norm(_blocks(one), _blocks(other), cv2.NORM_INF) <= _TOLERANCE


def _blocks(photo: np.ndarray) -> np.ndarray:
    rows, columns = (max(1, side // _BLOCK_PX) for side in photo.shape[:2])
    whole_blocks = photo[: rows * _BLOCK_PX, : columns * _BLOCK_PX]
    return cv2.resize(whole_blocks, (columns, rows), interpolation=cv2.INTER_AREA)


class CorrectionFiles:
    def __init__(self, folder: Path, name: str) -> None:
        self._folder = folder
        self._name = name
        self._stem = _SPECIAL_START.sub("_", name).lstrip("/")

    def staged_mask(self, state: State) -> Path:
        return self._folder / STAGED / f"{state.revision}-mask.png"

    def staged_leaf_mask(self, state: State) -> Path:
        return self._folder / STAGED / f"{state.revision}-leaves.png"

    def staged_photo(self, state: State, suffix: str) -> Path:
        return self._folder / STAGED / f"{state.revision}-photo{suffix}"

    def find_mask(self, state: State) -> Path:
        return self._first([self.staged_mask(state), *self._places("masks", ".png")])

    def find_leaf_mask(self, state: State) -> Path | None:
        if not state.has_leaf_mask:
            return None
        return self._first([self.staged_leaf_mask(state), *self._places(LEAF_MASKS, ".png")])

    def find_photo(self, state: State) -> Path:
        staged = [self.staged_photo(state, suffix) for suffix in _SUFFIXES]
        return self._first([*staged, *self._places("images", *_SUFFIXES)])

    def settle(self, state: State | None) -> None:
        """Move the files to where `state` has them, and delete the others. Harmless to repeat."""
        kept = set()
        if state and state.mask:
            home = self._folder / EXCLUDED if state.review == "excluded" else self._folder
            for kind, path in self._found(state).items():
                place = home / kind / f"{self._stem}{path.suffix}"
                place.parent.mkdir(parents=True, exist_ok=True)
                kept.add(path.replace(place))
        for path in {
            *self._places("masks", ".png"),
            *self._places(LEAF_MASKS, ".png"),
            *self._places("images", *_SUFFIXES),
        } - kept:
            path.unlink(missing_ok=True)

    @contextmanager
    def taking_over(self, other: "CorrectionFiles", before: State, state: State) -> Iterator[None]:
        """Stage copies of another name's files, which go once the block has settled them."""
        if not before.mask:
            yield
            return
        earlier = other._found(before)
        staged = {
            "images": self.staged_photo(state, earlier["images"].suffix),
            "masks": self.staged_mask(state),
            LEAF_MASKS: self.staged_leaf_mask(state),
        }
        for kind, path in earlier.items():
            write_durably(staged[kind], path.read_bytes())
        yield
        for kind, path in self._found(state).items():
            if not earlier[kind].samefile(path):  # as they are on some disks, if only the letter case differs
                earlier[kind].unlink()

    def _found(self, state: State) -> dict[str, Path]:
        """The files of a state that has a mask, by the folder in which each belongs."""
        found = {
            "images": self.find_photo(state),
            "masks": self.find_mask(state),
            LEAF_MASKS: self.find_leaf_mask(state),
        }
        return {kind: path for kind, path in found.items() if path}

    def _places(self, kind: str, *suffixes: str) -> list[Path]:
        homes = (self._folder, self._folder / EXCLUDED)
        return [home / kind / f"{self._stem}{suffix}" for home in homes for suffix in suffixes]

    def _first(self, paths: list[Path]) -> Path:
        if found := next((path for path in paths if path.exists()), None):
            return found
        raise LeafgaugeError(
            f"The correction of {self._name} has lost a file in {self._folder}. Restore it from a backup."
        )
