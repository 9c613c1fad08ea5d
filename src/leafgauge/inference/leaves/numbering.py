"""Parting tissue into leaves, along the lines where the network sees two meet."""

from collections.abc import Iterator

import cv2
import numpy as np

from leafgauge.core.logit_bytes import sigmoid
from leafgauge.core.number_maps import nearest_numbers
from leafgauge.inference.leaves.patches import Patch, patches_of
from leafgauge.inference.views import View
from leafgauge.measuring.regions import NEIGHBOURS

_MIN_CONTACT = 0.15  # From this probability, a cell may lie on a line where two leaves meet.
_MIN_BORDER = 0.25  # The border between two leaves needs this mean probability.
_CORE_DEPTH = 0.45  # A basin's core is all that is deeper than this share of its deepest cell.
# A core needs this share of the greatest depth of all. On the plant, a shallow one may be a leaf that peeps
# out from behind another. On a detached leaf, it is a lobe or a stalk.
_MIN_CORE_DEPTH, _MIN_CORE_DEPTH_DETACHED = 0.15, 0.5
_MAX_NECK = 0.3  # Tissue is a neck where it is narrower than this share of its widest part.
_MIN_NECK_BORDER = 0.4  # If the graph marks no contacts, this share of a border must lie in a neck.
_MIN_NOTCH_CELLS = 5


def parted(clump: Patch, view: View, *, is_detached: bool) -> Iterator[Patch]:
    """Split a clump of tissue into leaves.

    A watershed closes the gaps in the lines of contact. Parts with no clear line between them join again.
    """
    logits = view.evidence.contact
    cells = clump.over(view.window, (view.evidence.leaf if logits is None else logits).shape[::-1])
    contact = _necks(cells) if logits is None else sigmoid(logits)
    is_open = cells & (contact < _MIN_CONTACT)
    least_depth = _MIN_CORE_DEPTH_DETACHED if is_detached or logits is None else _MIN_CORE_DEPTH
    cores = _cores(is_open, least_depth) if cv2.countNonZero(is_open) < cv2.countNonZero(cells) else None
    if cores is None:
        yield clump
        return
    may_end = _by_notch(cells) if is_detached else cells
    least = _MIN_NECK_BORDER if logits is None else _MIN_BORDER
    numbers = _joined(nearest_numbers(_flooded(cores, is_open)), cells, contact, may_end, least)
    if len(kept := np.unique(numbers)) == 1:
        yield clump
        return
    left = clump.mask.copy()
    for number in kept:
        own = view.bytes_over(cv2.blur(np.uint8(255) * (numbers == number), (3, 3)), clump.box) > 100
        if piece := max(patches_of(left & own, clump.box), key=lambda one: one.area_px, default=None):
            piece.box.moved(-clump.box.x0, -clump.box.y0).of(left)[piece.mask.view(bool)] = 0
            yield piece


def _necks(cells: np.ndarray) -> np.ndarray:
    """For a graph that marks no contacts, leaves meet where the tissue is narrow. A hole makes no neck."""
    outlines, _ = cv2.findContours(cells, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    depth = cv2.distanceTransform(cv2.fillPoly(cells.copy(), outlines, (1,)), cv2.DIST_L2, 3)
    return (depth < _MAX_NECK * depth.max()).astype(np.float32)


def _cores(is_open: np.ndarray, least_depth: float) -> np.ndarray | None:
    """Number the middle of each basin, or return None unless there are several."""
    depth = cv2.distanceTransform(np.pad(is_open, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    count, basins = cv2.connectedComponents(is_open, connectivity=4)
    basins, deepest = basins.astype(np.intp), np.zeros(count, np.float32)
    np.maximum.at(deepest, basins.ravel(), depth.ravel())
    count, cores = cv2.connectedComponents((depth > _CORE_DEPTH * deepest[basins]).view(np.uint8))
    kept = np.unique(cores[depth > max(1, least_depth * deepest.max())])
    kept = kept[kept > 0]
    return (cores * np.isin(cores, kept)).astype(np.uint16) if len(kept) > 1 else None


def _flooded(cores: np.ndarray, is_open: np.ndarray) -> np.ndarray:
    while cv2.hasNonZero(reached := cv2.dilate(cores, NEIGHBOURS) * (is_open & (cores == 0))):
        cores = cores + reached
    return cores


def _by_notch(cells: np.ndarray) -> np.ndarray:
    """Where two detached leaves meet, their outline has a notch. Where a fold or a vein ends, it has none."""
    closed = cv2.morphologyEx(cells, cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9)))
    return cv2.filter2D(closed - cells, -1, np.ones((7, 7))) >= _MIN_NOTCH_CELLS


def _joined(
    numbers: np.ndarray, cells: np.ndarray, contact: np.ndarray, may_end: np.ndarray, least: float
) -> np.ndarray:
    """Merge parts, the faintest border first, until every border has a mean contact of `least`.

    A border with no cell in `may_end` counts as having no contact.
    """
    while True:
        high, low = cv2.dilate(numbers, NEIGHBOURS), cv2.erode(numbers, NEIGHBOURS)
        is_border = (high != low) & cells.view(bool)
        pairs, owners = np.unique(high[is_border].astype(int) << 16 | low[is_border], return_inverse=True)
        strengths = np.bincount(owners, contact[is_border]) / np.bincount(owners)
        strengths *= np.bincount(owners, may_end[is_border]) > 0
        if strengths.min(initial=1) >= least:
            return numbers
        one, other = divmod(pairs[strengths.argmin()], 1 << 16)
        numbers[numbers == one] = other
