"""RDM's rule for calling a tile diseased."""

from typing import Any

_PAPER_SIDE, _PAPER_LESION_PX = 224, 150


def most_px_in_clear_tile(side: float) -> float:
    """150 pixels of a 224 px tile, and the same share of another."""
    return _PAPER_LESION_PX * (side / _PAPER_SIDE) ** 2


def is_lesion_tile(lesion_px: Any, side: float) -> Any:
    """Takes arrays too."""
    return lesion_px > most_px_in_clear_tile(side)
