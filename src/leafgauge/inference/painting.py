"""Turning evidence into clean class-map pixels, at the photo's own resolution."""

import cv2
import numpy as np

from leafgauge.core.classes import LEAF
from leafgauge.inference.config import ModelConfig
from leafgauge.inference.finding import MIN_LEAF_SHARE, FoundLeaf, blobs, box_of
from leafgauge.inference.trimming import trim_small_lesions
from leafgauge.inference.views import View
from leafgauge.inference.windows import Window
from leafgauge.measuring.regions import find_regions
from leafgauge.photos.resizing import resized

# The network's "healthy" overrules the lesion pixels only while they are this few.
_MAX_OVERRULED_PCT = 3.0
# On a leaf that the network is sure is diseased, but where no lesion is clear, fainter ones count.
_MAX_DOUBT, _FAINT_LOGITS = 0.1, (1.0, 2.0, 3.0)
# Beside such a majority, strips of other names that are only a cell or two wide are a ragged edge.
_CLEAR_MAJORITY, _DIAGNOSIS_STRIDE = 0.7, 16
_UNMISTAKABLE_LOGIT = 3.0
_MIN_HOLE_PX = 24  # in the network's pixels


class Canvas:
    """The photo's class map and confidence, filled in leaf by leaf."""

    def __init__(self, photo: np.ndarray, config: ModelConfig) -> None:
        self.class_map = np.zeros(photo.shape[:2], np.uint8)
        self.confidence = np.zeros(photo.shape[:2], np.uint8)
        self._photo = photo
        self._thresholds = config.thresholds
        self._judges_whole_leaves = config.output == "maps"
        self._first_disease = config.class_table.first_disease

    def smallest_lesion_px(self, view: View) -> float:
        return max(1.0, self._thresholds.min_lesion_px / view.zoom**2)

    def paint_lesions(self, view: View) -> None:
        """For a model that knows no leaves."""
        if view.evidence.lesion.max() <= 0:
            return
        lesion = self._without_specks(_above_zero(view.evidence.lesion, view.window), view)
        cv2.copyTo(self._disease_by_pixel(view, view.window), lesion.view(np.uint8), self.class_map)
        self.confidence = _confidence(view)
        if len(view.evidence.diagnosis) > 2:
            self._rename_ragged_edges(lesion, view)

    def _rename_ragged_edges(self, lesion: np.ndarray, view: View) -> None:
        cell = np.ones((1 + round(_DIAGNOSIS_STRIDE / view.zoom),) * 2, np.uint8)
        for box, region, area in blobs(lesion):
            names = box.of(self.class_map)
            areas = np.bincount(names[region])
            if _CLEAR_MAJORITY * area <= areas.max() < area:
                rest = (region & (names != areas.argmax())).view(np.uint8)
                if not cv2.erode(rest, cell, borderValue=(0,)).any():
                    names[region] = areas.argmax()

    def paint_leaf(self, view: View, found: FoundLeaf, *, is_fine: bool = False) -> tuple[int, int] | None:
        """Paint what `view` shows at the place of `found`. Returns a pixel of it, or None if nothing.

        `is_fine` says that the photo has the detail to show a small lesion's true edge.
        """
        lesion = _above_zero(view.evidence.lesion, view.window)
        tissue = _above_zero(view.evidence.leaf, view.window) | lesion
        expected = found.over(view.window, view.window.size_wh)
        expected_px = np.count_nonzero(expected)
        class_map, confidence = view.window.of(self.class_map), view.window.of(self.confidence)
        # A seam keeps it a region of its own beside the leaves that are there already.
        if cv2.hasNonZero(class_map):
            taken = cv2.dilate(class_map, np.ones((3, 3), np.uint8)) > 0
            if np.count_nonzero(taken & expected) > 0.5 * expected_px:  # found twice, in pieces
                return None
            tissue &= ~taken
        pixel_xy = None
        for region in find_regions(tissue):
            box, leaf = box_of(region), region.mask().view(bool)
            area = np.count_nonzero(leaf)
            shared_px = np.count_nonzero(leaf & box.of(expected))
            if area < MIN_LEAF_SHARE * expected_px or shared_px < 0.5 * min(area, expected_px):
                continue
            for hole in region.outlines[1:]:  # a gap too small to be seen as a hole is a glint or a doubt
                if cv2.contourArea(hole) * view.zoom**2 < _MIN_HOLE_PX:
                    cv2.fillPoly(leaf.view(np.uint8), [hole], (1,), offset=(-region.x, -region.y))
            on_leaf = box.of(lesion) & leaf
            if is_fine:
                trim_small_lesions(on_leaf, leaf, box.of(view.window.of(self._photo)), view.zoom)
            classes = self._leaf_classes(view, box, leaf, on_leaf)
            cv2.copyTo(classes, leaf.view(np.uint8), box.of(class_map))
            cv2.copyTo(box.of(_confidence(view)), leaf.view(np.uint8), box.of(confidence))
            pixel_xy = view.window.x0 + box.x0 + int(leaf[0].argmax()), view.window.y0 + box.y0
        return pixel_xy

    def _leaf_classes(self, view: View, box: Window, leaf: np.ndarray, lesion: np.ndarray) -> np.ndarray:
        """Class indices over `box`, valid on the leaf."""
        classes = np.full(leaf.shape, LEAF, np.uint8)
        leaf_px = np.count_nonzero(leaf)
        least_px = max(1.0, self._thresholds.min_severity_pct / 100 * leaf_px)
        lesion = self._without_specks(lesion, view)
        if np.count_nonzero(lesion) < least_px:
            if self._is_surely_diseased(view, box, leaf):
                least_px = 1.0
                for allowance in _FAINT_LOGITS:
                    if lesion.any():
                        break
                    faint = _above_zero(view.evidence.lesion + allowance, view.window)
                    lesion = self._without_specks(box.of(faint) & leaf, view)
            elif lesion.any() and self._is_unmistakable(view, box, lesion):
                least_px = 1.0
        lesion_px = np.count_nonzero(lesion)
        if lesion_px < least_px:
            return classes
        votes = _votes(view, box, lesion)
        if votes[0] > votes[1:].sum() and 100 * lesion_px / leaf_px < _MAX_OVERRULED_PCT:
            return classes
        if self._thresholds.one_disease_per_leaf:
            return classes + lesion.view(np.uint8) * np.uint8(self._first_disease + votes[1:].argmax() - LEAF)
        return cv2.copyTo(self._disease_by_pixel(view, box), lesion.view(np.uint8), classes)

    def _is_unmistakable(self, view: View, box: Window, lesion: np.ndarray) -> bool:
        """A few pustules on a long leaf are far under the share below which stray specks are dropped."""
        clear = box.of(_above_zero(view.evidence.lesion - _UNMISTAKABLE_LOGIT, view.window))
        return bool(np.count_nonzero(clear & lesion) >= self.smallest_lesion_px(view))

    def _is_surely_diseased(self, view: View, box: Window, leaf: np.ndarray) -> bool:
        if not self._judges_whole_leaves:
            return False
        votes = _votes(view, box, leaf)
        return votes[0] < _MAX_DOUBT * votes.sum()

    def _without_specks(self, lesion: np.ndarray, view: View) -> np.ndarray:
        smallest = self.smallest_lesion_px(view)
        for region in find_regions(lesion):
            if (
                max(region.width, region.height) < smallest
                and cv2.countNonZero(speck := region.mask()) < smallest
            ):
                region.crop(lesion)[speck.view(bool)] = False
        return lesion

    def _disease_by_pixel(self, view: View, box: Window) -> np.ndarray:
        if len(view.evidence.diagnosis) == 2:
            return np.full(box.size_wh[::-1], self._first_disease, np.uint8)
        strongest = (self._first_disease + view.evidence.diagnosis[1:].argmax(0)).astype(np.uint8)
        return box.of(cv2.resize(strongest, view.window.size_wh, interpolation=cv2.INTER_NEAREST_EXACT))


def _above_zero(logits: np.ndarray, window: Window) -> np.ndarray:
    """Logits are enlarged as bytes, which gives smooth outlines in a quarter of the memory of floats."""
    steps = cv2.addWeighted(logits, 12, logits, 0, 127.5, dtype=cv2.CV_8U)
    return resized(steps, window.size_wh) >= 128


def _confidence(view: View) -> np.ndarray:
    return resized(cv2.convertScaleAbs(view.evidence.confidence, alpha=255), view.window.size_wh)


def _votes(view: View, box: Window, voters: np.ndarray) -> np.ndarray:
    """Support for "healthy" and each disease, summed over the pixels of the mask `voters`."""
    diagnosis = view.evidence.diagnosis
    placed = np.zeros(view.window.size_wh[::-1], np.uint8)
    np.multiply(voters.view(np.uint8), 255, out=box.of(placed))
    weights = resized(placed, diagnosis.shape[:0:-1])
    return np.einsum("chw,hw->c", diagnosis, weights.astype(np.float32))
