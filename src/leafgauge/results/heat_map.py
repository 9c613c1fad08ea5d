"""Where in a canopy photo the cover lies: the share of lesion in each cell of a grid."""

from itertools import pairwise

import numpy as np

from leafgauge.reports.colours import HEAT_COLOURS, HEAT_UPPER_PCT
from leafgauge.results.pictures import palette_png

_CELLS = 24  # The photo's long side is divided into this many cells.
_CELL_PX = 20  # Each cell is drawn this wide.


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
    steps = np.searchsorted(HEAT_UPPER_PCT, cover_grid(class_map)).astype(np.uint8)
    return palette_png(steps.repeat(_CELL_PX, 0).repeat(_CELL_PX, 1), HEAT_COLOURS)
