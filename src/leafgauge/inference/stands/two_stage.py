"""RDM on a photo: classify its tiles, segment the diseased ones in groups, and stitch."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from leafgauge.core.errors import PhotoError
from leafgauge.core.logit_bytes import logit, sigmoid
from leafgauge.core.prediction import Prediction, TileVerdicts
from leafgauge.core.tile_rule import most_px_in_clear_tile
from leafgauge.inference.doubt import CLEAR_LOGITS, doubt_flags
from leafgauge.inference.stands.canopy import ZOOM_SPREAD, framing_flags
from leafgauge.inference.stands.tile_grid import cell, cut, grid_shape, in_groups, paste
from leafgauge.inference.views import Viewer
from leafgauge.model_folder.runtime import Outputs, Runner
from leafgauge.photos.resizing import resized

_CLASSIFIED_AT_ONCE = 8
_MAX_ENLARGED_PX = 100e6
_SURE_VERDICT = 0.9


@dataclass(frozen=True)
class Tiles:
    """A photo at the working scale, seen as a grid. Tiles are cut as they are needed."""

    image: np.ndarray
    side: int
    zoom: float

    @classmethod
    def of(cls, viewer: Viewer, zoom: float | None) -> "Tiles":
        zoom = zoom or 1.0
        width, height = (max(1, round(length * zoom)) for length in viewer.photo.shape[1::-1])
        if zoom > 1 and width * height > _MAX_ENLARGED_PX:
            raise PhotoError(f"--zoom {zoom:g} makes it over {_MAX_ENLARGED_PX / 1e6:.0f} MP")
        return cls(resized(viewer.photo, (width, height)), viewer.config.settings["tile"], zoom)

    def stack(self, places: np.ndarray) -> np.ndarray:
        return np.stack([cut(self.image, row, column, self.side) for row, column in places])


def verdicts(probabilities: np.ndarray) -> np.ndarray:
    """Return 0 for each healthy tile, and otherwise its disease's number from 1.

    Health needs a probability of one half, so that doubt between two diseases doesn't make a tile healthy.
    """
    return (1 + probabilities[:, 1:].argmax(1)) * (probabilities[:, 0] < 0.5)


def _classified(tiles: Tiles, classify: Runner) -> tuple[np.ndarray, np.ndarray]:
    """Return the grid's verdicts, and whether the classifier is sure of each."""
    grid = grid_shape(tiles.image.shape, tiles.side)
    places = np.argwhere(np.ones(grid))
    batches = np.array_split(places, math.ceil(len(places) / _CLASSIFIED_AT_ONCE))
    probabilities = np.concatenate([classify(tiles.stack(each), 0.0)["classes"] for each in batches])
    return verdicts(probabilities).reshape(grid), (probabilities.max(1) >= _SURE_VERDICT).reshape(grid)


def _segmented(viewer: Viewer, tiles: Tiles, labels: np.ndarray) -> Iterator[tuple[np.ndarray, Outputs]]:
    """Yield each group's places and outputs. A group has one disease and a fixed order, so runs repeat."""
    for label in np.unique(labels[labels > 0]):
        for places in in_groups(np.argwhere(labels == label), viewer.config.settings["group_size"]):
            yield places, viewer.runners["tile_masks"](tiles.stack(places), 0.0)


def _unclear_px(confidence: np.ndarray, threshold: float, is_sure: bool) -> int:
    """Count a tile's doubtful pixels. If the classifier is unsure, all its marked pixels are doubtful."""
    low, high = 255 * sigmoid(logit(threshold) + CLEAR_LOGITS * np.array([-1, 1]))
    return int(np.count_nonzero((confidence > low) & (confidence < (high if is_sure else math.inf))))


def predict(viewer: Viewer, zoom: float | None = None) -> Prediction:
    config, tiles = viewer.config, Tiles.of(viewer, zoom)
    labels, is_sure = _classified(tiles, viewer.runners["tile_classes"])
    confidence, diseases = np.zeros((2, *tiles.image.shape[:2]), np.uint8)
    for places, outputs in _segmented(viewer, tiles, labels):
        for (row, column), logits in zip(places, outputs["masks"], strict=True):
            paste(confidence, row, column, np.rint(255 * sigmoid(logits)))
            paste(diseases, row, column, np.full(logits.shape, labels[row, column]))
    unclear_px = sum(
        _unclear_px(cell(confidence, row, column, tiles.side), config.thresholds.lesion, is_sure[row, column])
        for row, column in np.argwhere(labels)
    )
    doubt, size_wh = unclear_px / confidence.size, viewer.photo.shape[1::-1]
    if tiles.zoom != 1:
        confidence = resized(confidence, size_wh)
        diseases = cv2.resize(diseases, size_wh, interpolation=cv2.INTER_NEAREST_EXACT)
    class_map = diseases * (confidence > 255 * config.thresholds.lesion)
    low, high = config.scale.framing_px or (0, math.inf)
    in_range = low / ZOOM_SPREAD**2 <= math.prod(tiles.image.shape[:2]) <= high * ZOOM_SPREAD**2
    return Prediction(
        class_map,
        confidence,
        flags=(*framing_flags(viewer.photo, in_range=in_range), *doubt_flags(doubt, None, config.thresholds)),
        doubt=doubt,
        zoom=tiles.zoom,
        tiles=TileVerdicts(tiles.side / tiles.zoom, labels > 0),
        smallest_lesion_px=max(1.0, most_px_in_clear_tile(tiles.side / tiles.zoom)),
    )


def response_maps(viewer: Viewer, zoom: float | None, count: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return the first tiles that are segmented, each with the segmenter's response from 0 to 1."""
    tiles = Tiles.of(viewer, zoom)
    labels, _ = _classified(tiles, viewer.runners["tile_classes"])
    for places, outputs in _segmented(viewer, tiles, labels):
        return list(zip(tiles.stack(places[:count]), outputs["response"], strict=False))
    return []
