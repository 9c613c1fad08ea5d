"""Where the leaves are, and how wide."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from leafgauge.inference.evidence import sigmoid
from leafgauge.inference.views import View
from leafgauge.inference.windows import Window
from leafgauge.measuring.regions import find_regions

MIN_LEAF_SHARE = 0.04  # of the largest leaf; less is a crumb or a torn-off stalk
_MIN_LEAF_PX = 250  # in the network's pixels
_MIN_CERTAINTY = 0.6


@dataclass(frozen=True)
class FoundLeaf:
    box: Window  # in the photo
    mask: np.ndarray  # boolean; covers the box coarsely
    width_px: float  # in the photo's pixels


def blobs(mask: np.ndarray) -> Iterator[tuple[Window, np.ndarray, int]]:
    """Each 8-connected region of a boolean mask: its box, its mask within that box, and its area."""
    for region in find_regions(mask):
        filled = region.mask()
        box = Window(region.x, region.y, region.x + region.width, region.y + region.height)
        yield box, filled.view(bool), cv2.countNonZero(filled)


def mean_width(mask: np.ndarray) -> float:
    """Area over length, which suits lobed, long and curved leaves alike."""
    outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    length = max(cv2.minAreaRect(np.concatenate(outlines))[1]) + 1
    return np.count_nonzero(mask) / length


def labelled_leaf_width(class_map: np.ndarray) -> float | None:
    """Of the largest leaf, or None without one."""
    largest = max(blobs(class_map > 0), key=lambda blob: blob[2], default=None)
    return None if largest is None else mean_width(largest[1])


def find_leaves(view: View) -> list[FoundLeaf]:
    evidence = view.evidence
    rows, columns = evidence.leaf.shape
    cell_px = view.window.area / (rows * columns)
    regions = [
        (box, mask, area)
        for box, mask, area in blobs((evidence.leaf > 0) | (evidence.lesion > 0))
        if area * cell_px * view.zoom**2 >= _MIN_LEAF_PX and _is_leaf(box.of(evidence.leaf)[mask])
    ]
    largest = max((area for _, _, area in regions), default=0)
    return [
        FoundLeaf(view.window.part(box, (columns, rows)), mask, mean_width(mask) * cell_px**0.5)
        for box, mask, area in regions
        if area >= MIN_LEAF_SHARE * largest
    ]


def _is_leaf(leaf_logits: np.ndarray) -> bool:
    """Lesions that touch no leaf, and faint guesses, are not leaves."""
    on_leaf = leaf_logits[leaf_logits > 0]
    return on_leaf.size > 0 and float(sigmoid(on_leaf).mean()) >= _MIN_CERTAINTY
