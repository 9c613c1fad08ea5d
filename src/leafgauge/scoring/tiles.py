"""The scores of a classifier of tiles."""

from typing import Any

import numpy as np

from leafgauge.core.tile_rule import is_lesion_tile
from leafgauge.scoring.overlap import overlap_scores, share

# It counts true positives, false positives, true negatives and false negatives.
Confusion = tuple[int, int, int, int]


def labelled_tiles(
    class_map: np.ndarray, first_disease: int, side: float, grid: tuple[int, ...]
) -> np.ndarray:
    """Apply RDM's 150-pixel rule to each square of a grid of (rows, columns), laid from the top left."""
    ys, xs = (np.round(np.arange(count + 1) * side).astype(int) for count in grid)
    counts = np.zeros(grid, int)
    for row, column in np.ndindex(grid):
        square = class_map[ys[row] : ys[row + 1], xs[column] : xs[column + 1]]
        counts[row, column] = np.count_nonzero(square >= first_disease)
    return is_lesion_tile(counts, side)


def tile_confusion(labelled: np.ndarray, predicted: np.ndarray) -> Confusion:
    true_negatives, false_positives, false_negatives, true_positives = np.bincount(
        (2 * labelled + predicted).ravel(), minlength=4
    ).tolist()
    return true_positives, false_positives, true_negatives, false_negatives


def classifier_scores(confusions: list[Confusion]) -> dict[str, Any]:
    """Score the tiles of all photos together, without balancing the two classes."""
    tp, fp, tn, fn = (sum(counts) for counts in zip(*confusions, strict=True))
    overlap = overlap_scores(tp, tp + fn, tp + fp)
    return {
        **{"tp": tp, "fp": fp, "tn": tn, "fn": fn},
        **{name: overlap[name] for name in ("precision", "recall", "f1")},
        "accuracy": share(tp + tn, tp + fp + tn + fn),
    }
