"""RDM's rule for calling a tile diseased."""

from typing import Any

_PAPER_SIDE, _PAPER_LESION_PX = 224, 150


def most_px_in_clear_tile(side: float) -> float:
    """Return the most lesion pixels that a clear tile may have: 150 of a 224 px tile, or the same share."""
    return _PAPER_LESION_PX * (side / _PAPER_SIDE) ** 2


def is_lesion_tile(lesion_px: Any, side: float) -> Any:
    """Whether a tile with so many lesion pixels is diseased. `lesion_px` may be an array of counts."""
    return lesion_px > most_px_in_clear_tile(side)
