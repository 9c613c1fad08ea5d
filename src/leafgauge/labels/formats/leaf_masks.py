"""A picture in `leaf_masks/`, which tells apart the leaves of a mask even where they touch."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.number_maps import boxes_by_number
from leafgauge.labels.formats.masks import opened_mask
from leafgauge.labels.shapes import Outlines, Shape, check_canvas


@dataclass(frozen=True, kw_only=True)
class LeafMaskFile(Outlines):
    format = "leaf mask"

    def draw(self, name: str, photo_wh: tuple[int, int]) -> Iterator[Shape]:
        numbers = read_leaf_numbers(self.path, name, photo_wh)
        for number, (left, top, right, bottom) in boxes_by_number(numbers).items():
            window = np.s_[top:bottom, left:right]
            yield Shape("leaf", numbers[window] == number, window)


def read_leaf_numbers(path: Path, name: str, photo_wh: tuple[int, int]) -> np.ndarray:
    with opened_mask(path) as image:
        check_canvas(path, image.size, name, photo_wh)
        if len(image.getbands()) > 1:
            raise LeafgaugeError(f"{path} is in colour. Save it as a grey PNG of leaf numbers.")
        return np.asarray(image).astype(np.uint16)
