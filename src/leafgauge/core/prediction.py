"""What a model says of one photo. Nothing after this point knows which method said it."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Instance:
    """One leaf or lesion. A leaf's mask includes its lesions."""

    class_id: int
    mask: np.ndarray  # boolean, only as large as the instance needs
    origin_xy: tuple[int, int]  # where the mask's top left corner lies in the photo
    box_xyxy: tuple[float, float, float, float]  # photo pixels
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

    side_px: float  # in photo pixels
    has_lesion: np.ndarray  # (rows, columns) boolean


@dataclass(frozen=True)
class Prediction:
    """A cleaned class map, the size of the photo: exactly what gets counted and saved."""

    class_map: np.ndarray  # (H, W) uint8 indices into `Classes.names`
    # (H, W) uint8: how sure the model is of each lesion pixel, 255 being certain.
    confidence: np.ndarray | None = None
    # Every candidate of an instance model, with the doubtful ones; filled only on request, for AP.
    candidates: tuple[Instance, ...] | None = None
    flags: tuple[str, ...] = ()  # for the photo and all its leaves
    leaf_flags: tuple[LeafFlag, ...] = ()
    doubt: float | None = None  # from 0 to 1; ranks photos for review
    strangeness: float | None = None  # how unlike the training photos; about 1 is usual
    zoom: float | None = None  # a canopy model's working scale: network pixels to one photo pixel
    tiles: TileVerdicts | None = None
    smallest_lesion_px: float = 1.0  # in photo pixels: anything smaller was not looked for
    # (H, W) uint16: a number of its own on each leaf, in any order, and 0 exactly where `class_map` is 0.
    # Without it, the leaves are the separate regions of `class_map`.
    leaf_map: np.ndarray | None = None
