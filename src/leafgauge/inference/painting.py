"""Turning evidence into clean class-map pixels, at the photo's own resolution."""

import cv2
import numpy as np

from leafgauge.core.classes import LEAF
from leafgauge.inference.leaves.patches import Patch
from leafgauge.inference.views import View
from leafgauge.inference.windows import Window
from leafgauge.measuring.regions import find_regions
from leafgauge.model_folder.config import ModelConfig
from leafgauge.photos.resizing import resized

# If one disease has this share of a lesion, thin strips of other diseases are only a ragged edge, which comes
# from the diagnosis being made on cells of this many pixels.
_CLEAR_MAJORITY, _DIAGNOSIS_STRIDE = 0.7, 16


class Canvas:
    """The photo's class map and confidence, filled in leaf by leaf."""

    def __init__(self, photo: np.ndarray, config: ModelConfig) -> None:
        self.class_map = np.zeros(photo.shape[:2], np.uint8)
        self.confidence = np.zeros(photo.shape[:2], np.uint8)
        self._leaves: list[Patch] = []
        self._thresholds = config.thresholds
        self._first_disease = config.class_table.first_disease

    def smallest_lesion_px(self, view: View) -> float:
        return max(1.0, self._thresholds.min_lesion_px / view.zoom**2)

    def paint_lesions(self, view: View) -> None:
        """Paint the whole photo's lesions, for a model that knows no leaves."""
        self.confidence = _confidence(view, view.window)
        if view.evidence.lesion.max() <= 0:
            return
        lesion = view.above_zero(view.evidence.lesion, view.window)
        lesion = without_specks(lesion, self.smallest_lesion_px(view))
        cv2.copyTo(self._disease_by_pixel(view, view.window), lesion.view(np.uint8), self.class_map)
        if len(view.evidence.diagnosis) > 2:
            self._rename_ragged_edges(lesion, view)

    def _rename_ragged_edges(self, lesion: np.ndarray, view: View) -> None:
        cell = np.ones((1 + round(_DIAGNOSIS_STRIDE / view.zoom),) * 2, np.uint8)
        for found in find_regions(lesion):
            names, region = found.crop(self.class_map), found.mask().view(bool)
            area = np.count_nonzero(region)
            areas = np.bincount(names[region])
            if _CLEAR_MAJORITY * area <= areas.max() < area:
                rest = (region & (names != areas.argmax())).view(np.uint8)
                if not cv2.erode(rest, cell, borderValue=(0,)).any():
                    names[region] = areas.argmax()

    def paint_leaf(self, leaf: Patch, view: View) -> tuple[int, int] | None:
        """Paint a leaf and its lesions. Return one of its pixels, or None if it was painted already."""
        box = leaf.box
        if cv2.hasNonZero(box.of(self.class_map)) and cv2.mean(box.of(self.class_map), leaf.mask)[0] > 0.25:
            return None
        lesion = view.above_zero(view.evidence.lesion, box) & leaf.mask.view(bool)
        lesion = without_specks(lesion, self.smallest_lesion_px(view)).view(np.uint8)
        classes = leaf.mask * np.uint8(LEAF)
        if cv2.countNonZero(lesion) >= max(1.0, self._thresholds.min_severity_pct / 100 * leaf.area_px):
            if self._thresholds.one_disease_per_leaf:
                classes += lesion * np.uint8(self._first_disease + _voted(view, Patch(box, lesion)) - LEAF)
            else:
                cv2.copyTo(self._disease_by_pixel(view, box), lesion, classes)
        cv2.copyTo(_confidence(view, box), leaf.mask, box.of(self.confidence))
        cv2.copyTo(classes, leaf.mask, box.of(self.class_map))
        self._leaves.append(leaf)
        return box.x0 + int(leaf.mask[0].argmax()), box.y0

    def leaf_map(self) -> np.ndarray | None:
        """Number the leaves, or return None if they are just the separate regions of the class map."""
        if len(self._leaves) < 2 or len(self._leaves) == len(find_regions(self.class_map)):
            return None
        numbers = np.zeros(self.class_map.shape, np.uint16)
        for number, leaf in enumerate(self._leaves, 1):
            np.copyto(leaf.box.of(numbers), np.uint16(number), where=leaf.mask.view(bool))
        return numbers

    def _disease_by_pixel(self, view: View, box: Window) -> np.ndarray:
        if len(view.evidence.diagnosis) == 2:
            return np.full(box.size_wh[::-1], self._first_disease, np.uint8)
        strongest = (self._first_disease + view.evidence.diagnosis[1:].argmax(0)).astype(np.uint8)
        return view.window.warp(strongest, box, box.size_wh, cv2.INTER_NEAREST, cv2.BORDER_REPLICATE)


def without_specks(marked: np.ndarray, smallest_px: float) -> np.ndarray:
    """Clear the regions under `smallest_px` from a boolean plane, in place, and return it."""
    for region in find_regions(marked):
        is_short = max(region.width, region.height) < smallest_px
        if is_short and cv2.countNonZero(speck := region.mask()) < smallest_px:
            region.crop(marked)[speck.view(bool)] = False
    return marked


def _confidence(view: View, box: Window) -> np.ndarray:
    return view.bytes_over(cv2.convertScaleAbs(view.evidence.confidence, alpha=255), box)


def _voted(view: View, lesions: Patch) -> int:
    """Which of the diseases has the most support on these lesions."""
    diseases = view.evidence.diagnosis[1:]
    if len(diseases) == 1:
        return 0
    fine = lesions.over(view.window, (8 * diseases.shape[2], 8 * diseases.shape[1])) * np.uint8(255)
    return int(
        np.einsum("chw,hw->c", diseases, resized(fine, diseases.shape[:0:-1]), dtype=np.float32).argmax()
    )
