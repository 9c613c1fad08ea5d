"""Whether a label's canvas fits its photo as displayed, or as stored before the EXIF rotation."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from leafgauge.labels.shapes import number_text
from leafgauge.photos.orientation import UPRIGHT, turned_size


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
