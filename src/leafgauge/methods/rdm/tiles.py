"""A labelled set as tiles. Only their places are kept; pixels are cut when a batch needs them."""

import copy
from collections.abc import Iterable, Sequence
from typing import Self

import cv2
import numpy as np

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.tile_rule import is_lesion_tile
from leafgauge.inference.stands.tile_grid import cell, cut, grid_shape, in_groups
from leafgauge.labels.sample import Sample
from leafgauge.methods.rdm.augmentations import VARIANTS, varied

# `label` is 0 for a clear tile, else the number from 1 of the disease that covers most of it.
TILE = np.dtype([(name, np.int32) for name in ("photo", "row", "column", "variant", "label")])
_MAX_OUTVOTED = 0.05


def _lesion_areas(tile_map: np.ndarray, classes: Classes, side: int) -> np.ndarray:
    """Count each disease's pixels in a tile, and again without the largest. A clear tile gives zeros."""
    counts = cv2.calcHist([np.ascontiguousarray(tile_map)], [0], None, [256], [0, 256]).ravel()
    areas = counts[classes.first_disease : len(classes.names)].astype(np.int64)
    if not is_lesion_tile(areas.sum(), side):
        areas[:] = 0
    outvoted = areas.copy()
    outvoted[areas.argmax()] = 0
    return np.stack([areas, outvoted])


def is_mixed(class_maps: Iterable[np.ndarray], classes: Classes, side: int) -> bool:
    """Say whether naming each tile after one disease would lose too much of any disease.

    Each disease is judged by itself, or a rare one could be lost whole.
    """
    totals = np.zeros((2, len(classes.diseases)), np.int64)
    for class_map in class_maps:
        for row, column in np.ndindex(grid_shape(class_map.shape, side)):
            totals += _lesion_areas(cell(class_map, row, column, side), classes, side)
    lesion_px, outvoted_px = totals
    return bool((outvoted_px > _MAX_OUTVOTED * lesion_px).any())


class TileSet:
    def __init__(self, samples: Sequence[Sample], classes: Classes, side: int, *, augment: bool) -> None:
        self._samples, self._classes, self.side = samples, classes, side
        # These count each disease's pixels in diseased tiles, and those in tiles named after another.
        self.lesion_px, self.outvoted_px = np.zeros((2, len(classes.diseases)), np.int64)
        variants, found = len(VARIANTS) if augment else 1, []
        for number in range(len(samples)):
            class_map = samples[number].class_map
            for row, column in np.ndindex(grid_shape(class_map.shape, side)):
                label = self._label(cell(class_map, row, column, side))
                kept = self._still_diseased(cut(class_map, row, column, side), variants) if label else None
                # Clear tiles are varied too, or the classifier would take darkness and black corners for
                # disease.
                found += [(number, row, column, variant, label) for variant in kept or range(variants)]
        every = np.array(found, TILE)
        self.lesion, self.clear = every[every["label"] > 0], every[every["label"] == 0]

    def _label(self, class_map: np.ndarray) -> int:
        areas, outvoted = _lesion_areas(class_map, self._classes, self.side)
        self.lesion_px += areas
        self.outvoted_px += outvoted
        return 1 + int(areas.argmax()) if areas.any() else 0

    def _still_diseased(self, class_map: np.ndarray, variants: int) -> list[int]:
        """List the variants that are still diseased, since a shear or turn can carry the lesion out."""
        lesion = (class_map >= self._classes.first_disease).view(np.uint8)
        areas = (cv2.countNonZero(varied(lesion, variant)) for variant in range(variants))
        return [variant for variant, area in enumerate(areas) if is_lesion_tile(area, self.side)]

    def check_learnable(self) -> None:
        if not len(self.lesion):
            raise LeafgaugeError(
                f"No {self.side} px tile of the training photos has more than 0.3 % lesion (150 pixels of "
                "224 x 224), so RDM has nothing to learn. Label more lesions, or use --method swift."
            )

    def _cut(self, image: np.ndarray, tile: np.void) -> np.ndarray:
        return varied(cut(image, tile["row"], tile["column"], self.side), int(tile["variant"]))

    def pixels(self, tile: np.void) -> np.ndarray:
        return self._cut(self._samples[int(tile["photo"])].photo, tile)

    def load(self, tile: np.void) -> Sample:
        """Return the tile's pixels, and a 0/1 mask of the one disease that it is labelled with."""
        sample, label = self._samples[int(tile["photo"])], int(tile["label"])
        is_named = self._cut(sample.class_map, tile) == self._classes.first_disease + label - 1
        mask = is_named if label > 0 else np.zeros_like(is_named)
        return Sample(self._cut(sample.photo, tile), mask.view(np.uint8))

    def covered(self, tile: np.void) -> tuple[slice, slice]:
        """Return the part of an original tile that lies in the photo."""
        height, width = cell(
            self._samples[int(tile["photo"])].class_map, tile["row"], tile["column"], self.side
        ).shape
        return slice(height), slice(width)

    def sample(self, count: int, rng: np.random.Generator) -> Self:
        """Draw up to `count` of the tiles, half of them diseased, each with its variants."""

        def some(tiles: np.ndarray) -> np.ndarray:
            owners = np.cumsum(tiles["variant"] == 0) - 1
            return tiles[np.isin(owners, rng.permutation(len(originals(tiles)))[: count // 2])]

        fewer = copy.copy(self)
        fewer.lesion, fewer.clear = some(self.lesion), some(self.clear)
        return fewer

    def for_classifier(self, rng: np.random.Generator, *, balance: bool) -> np.ndarray:
        """Balancing drops clear tiles at random, or repeats them where they are the fewer."""
        clear = self.clear
        if balance and len(clear):
            clear = np.resize(rng.permutation(clear), len(self.lesion))
        return np.concatenate([self.lesion, clear])


def originals(tiles: np.ndarray) -> np.ndarray:
    return tiles[tiles["variant"] == 0]


def by_original(tiles: np.ndarray) -> list[np.ndarray]:
    """Split a `TileSet`'s diseased or clear tiles into runs of an original and its variants."""
    return np.split(tiles, np.flatnonzero(tiles["variant"] == 0))[1:]


def groups_of(tiles: np.ndarray, size: int, shuffle: np.random.Generator | None = None) -> list[np.ndarray]:
    """Group tiles by label and photo, or by label alone if `shuffle` is given."""
    keys = tiles["label"].astype(np.int64)
    if shuffle:
        order = shuffle.permutation(len(tiles))
        tiles, keys = tiles[order], keys[order]
    else:
        keys += 256 * tiles["photo"]
    order = np.argsort(keys, kind="stable")
    alike = np.split(tiles[order], np.flatnonzero(np.diff(keys[order])) + 1)
    return [group for part in alike for group in in_groups(part, size)]
