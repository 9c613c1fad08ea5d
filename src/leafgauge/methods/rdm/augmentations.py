"""The six fixed augmentations of RDM's training set, and the random ones of its segmenters."""

import cv2
import numpy as np

from leafgauge.labels.sample import Sample
from leafgauge.methods.augment import relit

VARIANTS = (
    "original",
    "flipped and darkened",
    "flipped left to right",
    "flipped top to bottom",
    "sheared along x",
    "sheared along y",
    "turned",
)
GAMMA_2 = np.round(255 * (np.arange(256) / 255) ** 2).astype(np.uint8)


def _turn(degrees: float) -> np.ndarray:
    """Return the 2 x 2 map that turns an image anticlockwise as seen, with y running down."""
    return cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]


_WARPS = {4: np.array([[1.0, 1], [0, 1]]), 5: np.array([[1.0, 0], [1, 1]]), 6: _turn(45)}


def _about_centre(
    image: np.ndarray, linear: np.ndarray, smooth: bool, shift: np.ndarray | int = 0
) -> np.ndarray:
    """Warp a square image about its centre. The size stays, and what is uncovered is black."""
    # The centre is a whole pixel, so that a shear of 45° moves every row by whole pixels.
    centre = np.full(2, len(image) // 2)
    matrix = np.column_stack([linear, centre - linear @ centre + shift])
    return cv2.warpAffine(
        image, matrix, image.shape[:2], flags=cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST
    )


def varied(image: np.ndarray, variant: int) -> np.ndarray:
    """Apply `VARIANTS[variant]` to a tile (S, S, 3) or to its class map (S, S)."""
    is_photo = image.ndim == 3
    if variant in _WARPS:
        return _about_centre(image, _WARPS[variant], smooth=is_photo and variant == 6)
    if variant == 0:
        return image
    flipped = cv2.flip(image, 0 if variant == 3 else 1)
    return cv2.LUT(flipped, GAMMA_2) if variant == 1 and is_photo else flipped


def shaken(tile: Sample, rng: np.random.Generator, segmenter: str) -> Sample:
    """Draw the random view that the segmenter's own authors train with, as one warp."""
    photo, mirror, shift = tile.photo, np.diag([rng.choice([-1, 1]), 1]), np.zeros(2)
    if segmenter == "dcfm":
        zoom = rng.uniform(358, 537) / 448
        linear = zoom * _turn(rng.uniform(-90, 90)) @ mirror
        shift = rng.uniform(-0.5, 0.5, 2) * abs(zoom - 1) * len(photo)
    else:
        linear = _turn(rng.uniform(-15, 15) if rng.random() < 0.2 else 0) @ mirror
        photo = relit(photo, rng)
    return Sample(
        _about_centre(photo, linear, True, shift), _about_centre(tile.class_map, linear, False, shift)
    )
