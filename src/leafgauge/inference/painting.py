"""Turning evidence into clean class-map pixels, at the photo's own resolution."""

import cv2
import numpy as np

from leafgauge.core.classes import LEAF
from leafgauge.inference.config import ModelConfig
from leafgauge.inference.finding import MIN_LEAF_SHARE, FoundLeaf, blobs
from leafgauge.inference.views import View
from leafgauge.inference.windows import Window, resized
from leafgauge.measuring.regions import find_regions

# The network's "healthy" overrules the lesion pixels only while they are this few.
_MAX_OVERRULED_PCT = 3.0
# On a leaf that the network is sure is diseased, but where no lesion is clear, fainter ones count.
_MAX_DOUBT, _FAINT_LOGITS = 0.1, (1.0, 2.0, 3.0)


class Canvas:
    """The photo's class map and confidence, filled in leaf by leaf."""

    def __init__(self, shape: tuple[int, ...], config: ModelConfig) -> None:
        self.class_map = np.zeros(shape[:2], np.uint8)
        self.confidence = np.zeros(shape[:2], np.uint8)
        self._thresholds = config.thresholds
        self._judges_whole_leaves = config.output == "maps"
        self._first_disease = config.class_table.first_disease

    def smallest_lesion_px(self, view: View) -> float:
        return max(1.0, self._thresholds.min_lesion_px / view.zoom**2)

    def paint_lesions(self, view: View) -> None:
        """For a model that knows no leaves."""
        lesion = self._without_specks(_above_zero(view.evidence.lesion, view.window), view)
        diseases = self._disease_by_pixel(view, Window.whole(lesion))
        np.copyto(view.window.of(self.class_map), diseases, where=lesion)
        view.window.of(self.confidence)[:] = _confidence(view)

    def paint_leaf(self, view: View, found: FoundLeaf) -> bool:
        """Paint what `view` shows at the place of `found`, leaving its neighbours out. False if nothing."""
        lesion = _above_zero(view.evidence.lesion, view.window)
        tissue = _above_zero(view.evidence.leaf, view.window) | lesion
        expected = np.zeros(tissue.shape, np.uint8)
        x, y = view.window[:2]
        place = Window(found.box.x0 - x, found.box.y0 - y, found.box.x1 - x, found.box.y1 - y)
        cv2.resize(found.mask.view(np.uint8), place.size_wh, place.of(expected))
        expected_px = cv2.countNonZero(expected)
        class_map, confidence = view.window.of(self.class_map), view.window.of(self.confidence)
        painted = False
        for box, leaf, area in blobs(tissue):
            shared_px = np.count_nonzero(leaf & box.of(expected).view(bool))
            if area < MIN_LEAF_SHARE * expected_px or shared_px < 0.5 * min(area, expected_px):
                continue
            taken = box.of(class_map) > 0
            if np.count_nonzero(taken & leaf) > 0.5 * area:  # found twice, in pieces
                continue
            classes = self._leaf_classes(view, box, leaf, box.of(lesion) & leaf)
            fresh = (leaf & ~taken).view(np.uint8)
            cv2.copyTo(classes, fresh, box.of(class_map))
            cv2.copyTo(box.of(_confidence(view)), fresh, box.of(confidence))
            painted = True
        return painted

    def _leaf_classes(self, view: View, box: Window, leaf: np.ndarray, lesion: np.ndarray) -> np.ndarray:
        """Class indices over `box`, valid on the leaf."""
        classes = np.full(leaf.shape, LEAF, np.uint8)
        leaf_px = np.count_nonzero(leaf)
        least_px = max(1.0, self._thresholds.min_severity_pct / 100 * leaf_px)
        lesion = self._without_specks(lesion, view)
        if np.count_nonzero(lesion) < least_px and self._is_surely_diseased(view, box, leaf):
            for allowance in _FAINT_LOGITS:
                faint = _above_zero(view.evidence.lesion + allowance, view.window)
                lesion = self._without_specks(box.of(faint) & leaf, view)
                if np.count_nonzero(lesion) >= least_px:
                    break
        lesion_px = np.count_nonzero(lesion)
        if lesion_px < least_px:
            return classes
        votes = _votes(view, box, lesion)
        if votes[0] > votes[1:].sum() and 100 * lesion_px / leaf_px < _MAX_OVERRULED_PCT:
            return classes
        if self._thresholds.one_disease_per_leaf:
            return classes + lesion.view(np.uint8) * np.uint8(self._first_disease + votes[1:].argmax() - LEAF)
        return cv2.copyTo(self._disease_by_pixel(view, box), lesion.view(np.uint8), classes)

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
        strongest = (self._first_disease + view.evidence.diagnosis[1:].argmax(0)).astype(np.uint8)
        return box.of(cv2.resize(strongest, view.window.size_wh, interpolation=cv2.INTER_NEAREST_EXACT))


def _above_zero(logits: np.ndarray, window: Window) -> np.ndarray:
    """Logits are enlarged as bytes, which gives smooth outlines in a quarter of the memory of floats."""
    steps = np.clip(logits * 12 + 128, 0, 255).astype(np.uint8)
    return resized(steps, window.size_wh) >= 128


def _confidence(view: View) -> np.ndarray:
    return resized(cv2.convertScaleAbs(view.evidence.confidence, alpha=255), view.window.size_wh)


def _votes(view: View, box: Window, voters: np.ndarray) -> np.ndarray:
    """Support for "healthy" and each disease, summed over the pixels of the mask `voters`."""
    diagnosis = view.evidence.diagnosis
    placed = np.zeros(view.window.size_wh[::-1], np.uint8)
    box.of(placed)[:] = voters.view(np.uint8) * 255
    weights = resized(placed, diagnosis.shape[:0:-1])
    return np.einsum("chw,hw->c", diagnosis, weights.astype(np.float32))
