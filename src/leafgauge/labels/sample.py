"""A photo with its labels, in memory."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafgauge.core.classes import UNMARKED

_BORDER_PX = 15  # An unmarked band that is narrower than this is only an outline's margin of doubt.


@dataclass(frozen=True)
class Sample:
    photo: np.ndarray  # (H, W, 3) uint8 RGB
    class_map: np.ndarray  # (H, W) uint8 indices into `Classes.names`
    # (H, W, 2) uint16: each pixel's leaf number, then its lesion number; 0 is none. A leaf's number
    # also lies under its lesions. Present only where instances were asked for.
    instance_ids: np.ndarray | None = None
    # (H, W) boolean, if any pixel is not marked. `class_map` has the nearest marked pixel's class there.
    unmarked: np.ndarray | None = None

    @property
    def marks(self) -> np.ndarray:
        """The class map, with UNMARKED where nothing is marked."""
        if self.unmarked is None:
            return self.class_map
        return np.where(self.unmarked, np.uint8(UNMARKED), self.class_map)


def is_mostly_unmarked(unmarked: np.ndarray | None) -> bool:
    """Such a mask holds strokes: examples of its classes, which say nothing of their areas."""
    return unmarked is not None and bool(2 * np.count_nonzero(unmarked) > unmarked.size)


def is_more_than_borders(unmarked: np.ndarray | None) -> bool:
    """Whether some unmarked area is too wide to be filled safely with the nearest class."""
    square = np.ones((_BORDER_PX, _BORDER_PX), np.uint8)
    return unmarked is not None and bool(cv2.erode(unmarked.astype(np.uint8), square).any())
