"""The labels that `general` learns from, which can also say that a pixel is in doubt."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafgauge.inference.leaves.width import mean_width
from leafgauge.measuring.regions import find_regions
from leafgauge.photos.resizing import resized

BACKGROUND, HEALTHY, LESION = 0, 1, 2
MAYBE_LESION = 3  # It is certainly leaf, and may be lesion.
MAYBE_LEAF = 4
FOLIAGE = 255  # This leaf number marks plants that are not the photo's subject.
MAX_WIDTH_PX = 300


@dataclass(frozen=True)
class Labelled:
    photo: np.ndarray
    labels: np.ndarray  # (H, W, 2) uint8: each pixel's class, and the number of its leaf
    width_px: float  # The width of its largest leaf.

    def within(self, box):
        return Labelled(self.photo[box], self.labels[box], self.width_px)

    def zoomed(self, zoom):
        height, width = self.photo.shape[:2]
        size = max(2, round(width * zoom)), max(2, round(height * zoom))
        labels = cv2.resize(self.labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
        return Labelled(resized(self.photo, size), labels, self.width_px * zoom)


def on_leaf(class_map):
    return (class_map > BACKGROUND) & (class_map < MAYBE_LEAF)


def labelled(photo, class_map, numbers=None):
    """Join a photo and its labels, reducing a wide leaf. Without `numbers`, it shows one leaf or none."""
    leaf = on_leaf(class_map)
    numbers = leaf.view(np.uint8) if numbers is None else numbers
    width_px = mean_width(leaf & (numbers == np.bincount(numbers[leaf]).argmax())) if leaf.any() else 0
    whole = Labelled(photo, np.dstack([class_map, numbers]).astype(np.uint8), width_px)
    return whole.zoomed(MAX_WIDTH_PX / width_px) if width_px > MAX_WIDTH_PX else whole


def cut_outs(scene):
    """Yield each leaf of a scene alone, in a box that just holds it."""
    class_map, numbers = scene.labels.transpose(2, 0, 1)
    for number in np.setdiff1d(numbers[on_leaf(class_map)], [0, FOLIAGE]):
        x, y, width, height = cv2.boundingRect((numbers == number).view(np.uint8))
        box = np.s_[y : y + height, x : x + width]
        yield labelled(scene.photo[box], class_map[box] * (numbers[box] == number))


def without_small_holes(mask, area_px):
    filled = mask.astype(np.uint8)
    for region in find_regions(mask):
        for hole in region.outlines[1:]:
            if cv2.contourArea(hole) < area_px:
                cv2.fillPoly(filled, [hole], (1,))
    return filled.view(bool)
