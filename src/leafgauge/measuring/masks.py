"""A class map together with the numbers of its leaves."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafgauge.core.number_maps import nearest_numbers
from leafgauge.measuring.regions import NEIGHBOURS, Region, find_leaves, find_regions


@dataclass(frozen=True, eq=False)
class Masks:
    """The two maps of a `Prediction`, which are all that is saved and corrected."""

    class_map: np.ndarray
    leaf_map: np.ndarray | None = None  # It is None if the leaves are the separate regions of `class_map`.

    def leaves(self) -> list[Region]:
        return find_leaves(self.class_map, self.leaf_map)

    def numbers(self) -> np.ndarray:
        """Return the leaf map, making it from the separate regions if there is none."""
        return numbered(self.leaves(), self.class_map.shape) if self.leaf_map is None else self.leaf_map

    def tidied(self) -> "Masks":
        """Number the leaves as the tables do, and drop a leaf map that only repeats the separate regions."""
        if self.leaf_map is None or _has_a_number_for_each_region(self.class_map, self.leaf_map):
            return Masks(self.class_map)
        return Masks(self.class_map, numbered(self.leaves(), self.class_map.shape))

    def equals(self, other: "Masks") -> bool:
        """Whether both have the same classes and leaves. Both must be `tidied`."""
        if self.leaf_map is None or other.leaf_map is None:
            has_same_leaves = self.leaf_map is other.leaf_map
        else:
            has_same_leaves = np.array_equal(self.leaf_map, other.leaf_map)
        return has_same_leaves and np.array_equal(self.class_map, other.class_map)


def numbered(regions: list[Region], shape_hw: tuple[int, ...], first: int = 1) -> np.ndarray:
    numbers = np.zeros(shape_hw, np.uint16)
    for number, region in enumerate(regions, first):
        cv2.fillPoly(numbers, region.outlines, (number,))
    return numbers


def fitted_numbers(numbers: np.ndarray, class_map: np.ndarray) -> np.ndarray:
    """Fit a leaf map to a class map that has changed. New tissue joins the nearest leaf that it touches."""
    is_tissue = class_map > 0
    fitted, highest = numbers * is_tissue, int(numbers.max())
    for added in find_regions(is_tissue & (numbers == 0)):
        around = added.widened(numbers.shape)
        mask, window = around.mask(), around.crop(fitted)
        touched, inside = window * cv2.dilate(mask, NEIGHBOURS), mask.view(bool)
        if touched.any():
            window[inside] = nearest_numbers(touched)[inside]
        else:
            window[inside] = highest = highest + 1
    return fitted


def _has_a_number_for_each_region(class_map: np.ndarray, leaf_map: np.ndarray) -> bool:
    seen = set()
    for region in find_regions(class_map):
        lowest, highest = cv2.minMaxLoc(region.crop(leaf_map), region.mask())[:2]
        if lowest != highest or lowest in seen:
            return False
        seen.add(lowest)
    return True
