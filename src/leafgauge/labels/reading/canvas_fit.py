"""Whether a label's canvas fits its photo as displayed, or as stored before the EXIF rotation."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from leafgauge.labels.shapes import number_text
from leafgauge.photos.orientation import UPRIGHT, turned_size


@dataclass(frozen=True)
class Fit:
    """The size that a label file states, beside the size and orientation of its photo."""

    label_path: Path
    stated_wh: tuple[Any, Any]
    photo_wh: tuple[int, int]  # This is the size as displayed, after any EXIF rotation.
    orientation: int
    is_stretched: bool = False  # See `Outlines.is_stretched`.

    def turns(self) -> set[int]:
        """Return the turns that would lay the label on the displayed photo: none, one, or two if both fit."""
        sizes = {turn: turned_size(self.photo_wh, turn) for turn in (UPRIGHT, self.orientation)}
        if not all(self.stated_wh):
            return set(sizes)
        stated = tuple(map(number_text, self.stated_wh))
        turns = {turn for turn, size in sizes.items() if stated == tuple(map(str, size))}
        return {UPRIGHT} if turns and self.is_stretched else turns


def follow_stored_pixels(fits: Sequence[Fit]) -> set[bool]:
    """Find out whether the labelling tool ignored EXIF rotation.

    Only rotated photos whose label fits in just one way can tell. The set holds each answer that they give,
    so it may be empty or hold both.
    """
    telling = (fit.turns() for fit in fits if fit.orientation != UPRIGHT)
    return {UPRIGHT not in turns for turns in telling if len(turns) == 1}
