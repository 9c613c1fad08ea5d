"""Lesions as the 8-connected regions of a class map, and leaves as those or as a leaf map numbers them.

Regions are traced, not labelled: that needs no 32-bit image of the photo's size, gives the outlines that
the shape measures want, and keeps all further work within each region's box.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from leafgauge.core.classes import LEAF, Classes
from leafgauge.core.number_maps import boxes_by_number
from leafgauge.core.prediction import Instance, Prediction
from leafgauge.measuring.reading_order import Box, reading_order

NEIGHBOURS = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, slots=True)
class Region:
    x: int  # x, y, width and height are the bounding box, in photo pixels.
    y: int
    width: int
    height: int
    # The outer outline of each piece, then that of each hole, as (n, 1, 2) border pixels.
    outlines: list[np.ndarray]
    pieces: int = 1  # A leaf has several pieces if another lies across it.

    @property
    def outer_outlines(self) -> list[np.ndarray]:
        return self.outlines[: self.pieces]

    def widened(self, shape_hw: tuple[int, ...]) -> "Region":
        """Return the same region with its box one pixel wider all round, within an image of this shape."""
        x, y = max(0, self.x - 1), max(0, self.y - 1)
        right, bottom = min(shape_hw[1], self.x + self.width + 1), min(shape_hw[0], self.y + self.height + 1)
        return replace(self, x=x, y=y, width=right - x, height=bottom - y)

    def crop(self, image: np.ndarray) -> np.ndarray:
        return image[self.y : self.y + self.height, self.x : self.x + self.width]

    def covers(self, x: int, y: int, mask: np.ndarray) -> bool:
        return 0 <= x - self.x < self.width and 0 <= y - self.y < self.height and mask[y - self.y, x - self.x]

    def mask(self) -> np.ndarray:
        """Return the region as uint8 ones and zeros, the size of its box.

        It is drawn on demand, to save memory.
        """
        mask = np.zeros((self.height, self.width), np.uint8)
        return cv2.fillPoly(mask, self.outlines, (1,), offset=(-self.x, -self.y))


def find_regions(marked: np.ndarray, origin_xy: tuple[int, int] = (0, 0)) -> list[Region]:
    """Return the regions of nonzero pixels, from the top down. `marked` is uint8 or boolean."""
    outlines, hierarchy = cv2.findContours(
        np.ascontiguousarray(marked).view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE, offset=origin_xy
    )
    if not outlines:
        return []
    parents = hierarchy[0, :, 3].tolist()
    groups = {index: [outlines[index]] for index, parent in enumerate(parents) if parent < 0}
    for outline, parent in zip(outlines, parents, strict=True):
        if parent >= 0:
            groups[parent].append(outline)
    regions = []
    for group in groups.values():
        x, y, width, height = cv2.boundingRect(group[0])
        regions.append(Region(x, y, width, height, group))
    return sorted(regions, key=lambda region: (region.y, region.x))


def find_leaves(class_map: np.ndarray, leaf_map: np.ndarray | None = None) -> list[Region]:
    """Return each leaf, lesions included, in reading order: row by row, and from left to right."""
    leaves = find_regions(class_map) if leaf_map is None else list(_numbered_regions(leaf_map))
    # Two leaves with one box are ordered by where they start, whatever their numbers were.
    leaves.sort(key=lambda leaf: leaf.outlines[0][0, 0].tolist())
    boxes = [
        Box(leaf.x + leaf.width / 2, leaf.y + leaf.height / 2, leaf.width, leaf.height) for leaf in leaves
    ]
    return [leaves[index] for index in reading_order(boxes)]


def _numbered_regions(leaf_map: np.ndarray) -> Iterator[Region]:
    for number, (left, top, right, bottom) in boxes_by_number(leaf_map).items():
        pieces = find_regions(leaf_map[top:bottom, left:right] == number, (left, top))
        outer = [piece.outlines[0] for piece in pieces]
        holes = [hole for piece in pieces for hole in piece.outlines[1:]]
        yield Region(left, top, right - left, bottom - top, outer + holes, len(pieces))


def find_lesions(
    class_map: np.ndarray, classes: Classes, origin_xy: tuple[int, int] = (0, 0)
) -> Iterator[tuple[int, Region]]:
    """Yield each lesion with its class index. Two diseases that touch are two lesions."""
    for class_id in range(classes.first_disease, int(class_map.max(initial=0)) + 1):
        if (marked := class_map == class_id).any():
            for region in find_regions(marked, origin_xy):
                yield class_id, region


def lesion_score(prediction: Prediction, lesion: Region, mask: np.ndarray) -> float | None:
    """Return the model's mean confidence over a lesion, from 0 to 1, or None if it gives none."""
    confidence = prediction.confidence
    if confidence is None:
        return None
    return cv2.mean(lesion.crop(confidence), mask)[0] / 255


def region_instances(prediction: Prediction, classes: Classes) -> list[Instance]:
    """Return the leaves and then the lesions as instances. Those without a confidence score 1."""
    leaves = find_leaves(prediction.class_map, prediction.leaf_map) if classes.has_leaf else []
    instances = []
    for class_id, region in [
        *((LEAF, leaf) for leaf in leaves),
        *find_lesions(prediction.class_map, classes),
    ]:
        mask = region.mask()
        score = lesion_score(prediction, region, mask) if class_id >= classes.first_disease else None
        box_xyxy = (region.x, region.y, region.x + region.width, region.y + region.height)
        instances.append(
            Instance(class_id, mask.view(bool), box_xyxy[:2], box_xyxy, 1.0 if score is None else score)
        )
    return instances
