"""Where the leaves are, and how wide."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from leafgauge.inference.evidence import Evidence, sigmoid
from leafgauge.inference.touching import separate
from leafgauge.inference.views import View
from leafgauge.inference.windows import Window
from leafgauge.measuring.regions import Region, find_regions

MIN_LEAF_SHARE = 0.04  # of the largest leaf; less is a crumb or a torn-off stalk, unless clearly a leaf
_CLEAR_CERTAINTY, _CLEAR_WIDTH_PX = 0.9, 40  # the width is in the photo's pixels
_MIN_CERTAINTY = 0.6
_MIN_LEAF_PX, _MIN_PIECE_PX = 250, 30  # in the network's pixels
_MIN_PIECE_SHARE = 0.004  # of the largest leaf; less is not worth a closer look or a flag


@dataclass(frozen=True)
class FoundLeaf:
    box: Window  # in the photo
    mask: np.ndarray  # boolean; covers the box coarsely
    width_px: float  # in the photo's pixels

    def over(self, window: Window, grid_wh: tuple[int, int]) -> np.ndarray:
        """Its mask on a grid that is laid over `window`."""
        cell, own = np.divide(window.size_wh, grid_wh), np.divide(self.box.size_wh, self.mask.shape[::-1])
        shift = (np.subtract(self.box[:2], window[:2]) + own / 2) / cell - 0.5
        matrix = np.column_stack([np.diag(own / cell), shift])
        return cv2.warpAffine(self.mask.view(np.uint8), matrix, grid_wh, flags=cv2.INTER_NEAREST).view(bool)

    def is_near(self, margin: int, window: Window) -> bool:
        near = window.grown(margin, self.box).moved(-self.box.x0, -self.box.y0)
        if min(near.size_wh) <= 0:
            return False
        return bool(Window.whole(self.mask).part(near, self.box.size_wh).of(self.mask).any())


class Search(NamedTuple):
    leaves: list[FoundLeaf]
    has_pieces: bool  # something leaf-like was too small or too doubtful to count


class _Region(NamedTuple):
    box: Window
    mask: np.ndarray
    area_px: float  # in the photo's pixels
    certainty: float


def box_of(region: Region) -> Window:
    return Window(region.x, region.y, region.x + region.width, region.y + region.height)


def blobs(mask: np.ndarray) -> Iterator[tuple[Window, np.ndarray, int]]:
    """Each 8-connected region of a boolean mask: its box, its mask within that box, and its area."""
    for region in find_regions(mask):
        filled = region.mask()
        yield box_of(region), filled.view(bool), cv2.countNonZero(filled)


def mean_width(mask: np.ndarray) -> float:
    """Area over length, which suits lobed, long and curved leaves alike."""
    outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    length = max(cv2.minAreaRect(np.concatenate(outlines))[1]) + 1
    return float(np.count_nonzero(mask) / length)


def labelled_leaf_width(class_map: np.ndarray) -> float | None:
    """Of the largest leaf, or None without one."""
    largest = max(blobs(class_map > 0), key=lambda blob: blob[2], default=None)
    return None if largest is None else mean_width(largest[1])


def find_leaves(view: View) -> Search:
    evidence = view.evidence
    grid_wh = evidence.leaf.shape[::-1]
    cell_px = view.window.area / evidence.leaf.size
    regions = [
        _Region(box, mask, area * cell_px, _certainty(box.of(evidence.leaf)[mask]))
        for box, mask, area in _parts(evidence, _MIN_PIECE_PX / (cell_px * view.zoom**2))
    ]
    regions = [region for region in regions if region.certainty >= _MIN_CERTAINTY]
    largest_px = max((region.area_px for region in regions), default=0)

    def is_at_edge(box: Window) -> bool:
        return 0 in box[:2] or box.x1 == grid_wh[0] or box.y1 == grid_wh[1]

    smallest_px = _MIN_LEAF_PX / view.zoom**2
    if all(is_at_edge(region.box) for region in regions if region.area_px >= smallest_px):
        # Scraps at the edge, with nothing else in view, are parts of something that the photo doesn't show.
        smallest_px = max(smallest_px, MIN_LEAF_SHARE * view.window.area)
    leaves, has_pieces = [], False
    for box, mask, area_px, certainty in regions:
        width_px = mean_width(mask) * cell_px**0.5
        is_clear = certainty >= _CLEAR_CERTAINTY and width_px >= _CLEAR_WIDTH_PX and not is_at_edge(box)
        if area_px >= smallest_px and (is_clear or area_px >= MIN_LEAF_SHARE * largest_px):
            leaves.append(FoundLeaf(view.window.part(box, grid_wh), mask, width_px))
        else:
            has_pieces |= area_px >= _MIN_PIECE_SHARE * largest_px
    return Search(leaves, has_pieces)


def _parts(evidence: Evidence, min_cells: float) -> Iterator[tuple[Window, np.ndarray, int]]:
    tissue = np.maximum(evidence.leaf, evidence.lesion)
    for box, mask, area in blobs(tissue > 0):
        if area < min_cells:
            continue
        for part in separate(mask, box.of(tissue)):
            x, y, width, height = cv2.boundingRect(part.view(np.uint8))
            own = np.ascontiguousarray(part[y : y + height, x : x + width])
            yield Window(x, y, x + width, y + height).moved(*box[:2]), own, int(np.count_nonzero(own))


def lies_on(leaf: FoundLeaf, other: FoundLeaf) -> bool:
    """Whether a good part of `leaf` is tissue of `other`."""
    shared = leaf.mask & other.over(leaf.box, leaf.mask.shape[::-1])
    return bool(np.count_nonzero(shared) >= 0.25 * np.count_nonzero(leaf.mask))


def _certainty(leaf_logits: np.ndarray) -> float:
    """0 for lesions that touch no leaf."""
    on_leaf = leaf_logits[leaf_logits > 0]
    return float(sigmoid(on_leaf).mean()) if on_leaf.size else 0.0
