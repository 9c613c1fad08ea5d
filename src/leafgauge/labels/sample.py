"""A photo with its labels, in memory."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Sample:
    photo: np.ndarray  # (H, W, 3) uint8 RGB
    class_map: np.ndarray  # (H, W) uint8 indices into `Classes.names`
    # (H, W, 2) uint16: each pixel's leaf number, then its lesion number; 0 is none. A leaf's number
    # also lies under its lesions. Present only where instances were asked for.
    instance_ids: np.ndarray | None = None
