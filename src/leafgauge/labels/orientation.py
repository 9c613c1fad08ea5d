"""Which way up a photo is stored, and which way up its labels were drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from leafgauge.labels.shapes import number_text

UPRIGHT = 1
# For each EXIF orientation: swap the axes, then reverse the rows, then the columns.
_STEPS = {2: (0, 0, 1), 3: (0, 1, 1), 4: (0, 1, 0), 5: (1, 0, 0), 6: (1, 0, 1), 7: (1, 1, 1), 8: (1, 1, 0)}


def orientation_in(exif: Image.Exif) -> int:
    value = exif.get(ExifTags.Base.Orientation)
    return int(value) if value in _STEPS else UPRIGHT


def turned_size(size_wh: tuple[int, int], orientation: int) -> tuple[int, int]:
    return (size_wh[1], size_wh[0]) if orientation >= 5 else size_wh


def turned(plane: np.ndarray, orientation: int) -> np.ndarray:
    """From the stored pixels' grid to the displayed one."""
    if orientation == UPRIGHT:
        return plane
    swaps, flips_rows, flips_columns = _STEPS[orientation]
    plane = plane.swapaxes(0, 1) if swaps else plane
    return np.ascontiguousarray(plane[:: 1 - 2 * flips_rows, :: 1 - 2 * flips_columns])


@dataclass(frozen=True)
class Fit:
    """A label's canvas against its photo."""

    label_path: Path
    stated_wh: tuple[Any, Any]
    photo_wh: tuple[int, int]  # as displayed
    orientation: int
    is_stretched: bool = False  # as in `Outlines`

    def turns(self) -> set[int]:
        """The turns that would lay the label on the displayed photo: none, one, or two if both sizes fit."""
        sizes = {turn: turned_size(self.photo_wh, turn) for turn in (UPRIGHT, self.orientation)}
        if not all(self.stated_wh):
            return set(sizes)
        stated = tuple(map(number_text, self.stated_wh))
        turns = {turn for turn, size in sizes.items() if stated == tuple(map(str, size))}
        return {UPRIGHT} if turns and self.is_stretched else turns


def follow_stored_pixels(fits: Sequence[Fit]) -> set[bool]:
    """What the rotated photos whose labels' size tells say of the tool: whether it ignored the rotation."""
    telling = (fit.turns() for fit in fits if fit.orientation != UPRIGHT)
    return {UPRIGHT not in turns for turns in telling if len(turns) == 1}
