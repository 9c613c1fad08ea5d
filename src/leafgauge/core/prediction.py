"""What a model says of one photo. Nothing after this point knows which method said it."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Instance:
    """One leaf or lesion. A leaf's mask includes its lesions."""

    class_id: int
    mask: np.ndarray  # It is boolean, and cropped to the instance.
    origin_xy: tuple[int, int]  # The place of the mask's top left corner in the photo.
    box_xyxy: tuple[float, float, float, float]  # It is in photo pixels.
    score: float = 1.0


@dataclass(frozen=True)
class LeafFlag:
    """A flag for the one leaf that covers the pixel `x, y`."""

    flag: str
    x: int
    y: int


@dataclass(frozen=True)
class TileVerdicts:
    """What a two-stage model's classifier said of a grid of squares, laid from the photo's top left."""

    side_px: float  # A square's side, in photo pixels.
    has_lesion: np.ndarray  # (rows, columns) boolean


@dataclass(frozen=True)
class Prediction:
    """A cleaned class map, the size of the photo: exactly what gets counted and saved."""

    class_map: np.ndarray  # (H, W) uint8 indices into `Classes.names`
    # (H, W) uint8: how sure the model is of each lesion pixel, 255 being certain.
    confidence: np.ndarray | None = None
    # Every candidate of an instance model, doubtful ones included. It is filled only on request, for AP.
    candidates: tuple[Instance, ...] | None = None
    flags: tuple[str, ...] = ()  # These apply to the photo and all its leaves.
    leaf_flags: tuple[LeafFlag, ...] = ()
    doubt: float | None = None  # It runs from 0 to 1, and ranks photos for review.
    strangeness: float | None = None  # How unlike the training photos this one is. About 1 is usual.
    zoom: float | None = None  # A canopy model's working scale, in network pixels for each photo pixel.
    tiles: TileVerdicts | None = None
    smallest_lesion_px: float = 1.0  # Lesions of fewer photo pixels than this were not looked for.
    # (H, W) uint16: a number of its own on each leaf, in any order, and 0 exactly where `class_map` is 0.
    # Without it, the leaves are the separate regions of `class_map`.
    leaf_map: np.ndarray | None = None
