"""Turning and mirroring a picture into a standard pose, so that how it was turned changes no result."""

from dataclasses import dataclass

import cv2
import numpy as np

_SIDE = 16
_PLACES = np.linspace(-1, 1, _SIDE)


@dataclass(frozen=True)
class Pose:
    steps: tuple[int, int]  # These are the steps down and across, where -1 mirrors.
    is_transposed: bool

    @classmethod
    def of(cls, image: np.ndarray) -> "Pose":
        """Choose the pose by where the green channel is brightest, which white balance hardly changes."""
        green = cv2.resize(cv2.extractChannel(image, 1), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
        down, across = green.sum(1) @ _PLACES, green.sum(0) @ _PLACES
        height, width = image.shape[:2]
        return cls(
            (1 if down >= 0 else -1, 1 if across >= 0 else -1), (height, abs(down)) > (width, abs(across))
        )

    def taken(self, image: np.ndarray) -> np.ndarray:
        if self.steps != (1, 1):
            image = cv2.flip(image, {(-1, 1): 0, (1, -1): 1, (-1, -1): -1}[self.steps])
        return cv2.transpose(image) if self.is_transposed else image

    def undone(self, planes: np.ndarray) -> np.ndarray:
        if planes.ndim < 2:
            return planes
        planes = planes.swapaxes(-1, -2) if self.is_transposed else planes
        return np.ascontiguousarray(planes[..., :: self.steps[0], :: self.steps[1]])
