"""Where in a canopy photo the cover lies: the share of lesion in each cell of a grid."""

from itertools import pairwise

import numpy as np

from leafgauge.results.colours import Colour, css_colour
from leafgauge.results.pictures import palette_png

_CELLS = 24  # along the long side
_CELL_PX = 20  # in the picture
# The same in every photo and run, so that maps can be compared. A cell with no lesion has its own colour.
_UPPER_PCT = (0, 1, 2, 5, 10, 25, 50, 100)
_COLOURS: list[Colour] = [
    (236, 239, 235),
    (254, 227, 145),
    (254, 196, 79),
    (254, 153, 41),
    (236, 112, 20),
    (204, 76, 2),
    (153, 52, 4),
    (82, 28, 6),
]


def cover_grid(class_map: np.ndarray) -> np.ndarray:
    """Percent of each cell that is lesion, in a class map without a leaf class."""
    side = max(1, max(class_map.shape) / _CELLS)
    ys, xs = (np.linspace(0, n, max(1, round(n / side)) + 1).round().astype(int) for n in class_map.shape)
    counts = [
        [np.count_nonzero(class_map[top:bottom, left:right]) for left, right in pairwise(xs.tolist())]
        for top, bottom in pairwise(ys.tolist())
    ]
    return 100 * np.array(counts) / np.outer(np.diff(ys), np.diff(xs))


def heat_map_png(class_map: np.ndarray) -> bytes:
    steps = np.searchsorted(_UPPER_PCT, cover_grid(class_map)).astype(np.uint8)
    return palette_png(steps.repeat(_CELL_PX, 0).repeat(_CELL_PX, 1), _COLOURS)


def heat_legend() -> list[tuple[str, str]]:
    labels = ["none", *(f"{low} to {high} %" for low, high in pairwise(_UPPER_PCT))]
    return [(label, css_colour(colour)) for label, colour in zip(labels, _COLOURS, strict=True)]
