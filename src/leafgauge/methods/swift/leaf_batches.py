"""Training batches: single leaves, leaves on other backgrounds, sheets of small leaves, and no leaf."""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from leafgauge.core.classes import Classes
from leafgauge.inference.leaves.width import labelled_leaf_width
from leafgauge.inference.windows import network_side
from leafgauge.labels.sample import Sample
from leafgauge.methods.augment import log_uniform, random_linear, random_view, relit, warped
from leafgauge.methods.base import Batch
from leafgauge.methods.swift.backdrops import random_backdrop
from leafgauge.methods.swift.collating import Example, stacked, without_unmarked
from leafgauge.methods.swift.pasting import damaged, lay, lay_beside
from leafgauge.methods.swift.settings import SwiftSettings

_ZOOM_SPREAD = 1.3
# This share of a large photo's crops lies near a lesion, since most would otherwise show none.
_LESION_CENTRED_SHARE = 0.6
_EMPTY_SHARE, _SHEET_SHARE, _GREY_SHARE = 0.04, 0.08, 0.02
_NEIGHBOUR_SHARE = 0.4  # This share of the leaves that are pasted on another background gets a neighbour.
# A leaf that is stored at a finer scale than measuring's first pass is shown at that scale this often.
_FINE_SHARE = 0.55
_MIN_DETAILED_SHARE = 0.3  # On a leaf narrower than this share of the usual width, lesions can't be made out.


class _EmptyScenes(Sequence[np.ndarray]):
    """The photos in which nothing is marked. Each is looked up when it is used, since they lie on disk."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._samples = samples
        self._indices = [index for index, sample in enumerate(samples) if not sample.marks.any()]

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: Any) -> Any:
        return self._samples[self._indices[index]].photo


class SwiftBatches:
    def __init__(self, samples: Sequence[Sample], classes: Classes, settings: SwiftSettings) -> None:
        self._samples, self._classes, self._settings = samples, classes, settings
        self._scenes = _EmptyScenes(samples)
        self._has_unmarked = any(sample.unmarked is not None for sample in samples)
        self._widths = [labelled_leaf_width(one.class_map) if classes.has_leaf else None for one in samples]
        areas = np.array([sample.class_map.size for sample in samples])
        # These zooms give each photo the size at which measuring first sees it.
        self._first_zooms = np.sqrt(areas.min() / areas) if settings.fine_width else np.ones(len(areas))
        seen = [width * zoom for width, zoom in zip(self._widths, self._first_zooms, strict=True) if width]
        self._usual_width = float(np.median(seen or [1]))
        longest = max(max(sample.class_map.shape) for sample in samples)
        self._wide_side = max(settings.crop, network_side(min(2 * settings.crop, longest)))

    def __call__(self, rng: np.random.Generator) -> Batch:
        return stacked(self._weighted, rng, self._settings, self._wide_side)

    def _weighted(self, rng: np.random.Generator, side: int) -> Example:
        example = self._example(rng, side)
        return without_unmarked(example) if self._has_unmarked else example

    def _example(self, rng: np.random.Generator, side: int) -> Example:
        kind = rng.random() if self._classes.has_leaf else 1.0
        if kind < _EMPTY_SHARE:
            empty = self._backdrop(rng, side)
            return Example(empty.photo, empty.class_map)
        if kind < _EMPTY_SHARE + _SHEET_SHARE:
            return self._sheet(rng, side)
        scene, is_detailed = self._single(rng, side, int(rng.integers(len(self._samples))))
        numbers = None
        if self._classes.has_leaf and rng.random() < self._settings.replaced:
            leaf, scene = Sample(scene.photo, damaged(scene.class_map, rng)), self._backdrop(rng, side)
            numbers = np.zeros_like(scene.class_map)
            lay(leaf, scene, numbers, rng)
            if is_detailed and rng.random() < _NEIGHBOUR_SHARE:
                lay_beside(leaf, scene, numbers, rng)
        if rng.random() < _GREY_SHARE:
            scene.photo[:] = cv2.cvtColor(scene.photo, cv2.COLOR_RGB2GRAY)[..., None]
        return Example(scene.photo, scene.class_map, numbers, lesion_weight=float(is_detailed))

    def _backdrop(self, rng: np.random.Generator, side: int) -> Sample:
        return Sample(random_backdrop(side, rng, self._scenes), np.zeros((side, side), np.uint8))

    def _lit(self, sample: Sample, rng: np.random.Generator) -> Sample:
        photo = relit(sample.photo, rng, self._settings.augmentation) if rng.random() < 0.8 else sample.photo
        return Sample(photo, sample.class_map)

    def _single(self, rng: np.random.Generator, side: int, index: int) -> tuple[Sample, bool]:
        """Return a view of one sample, and whether its lesions are large enough to learn from.

        The zoom varies as in measuring, which sees a leaf as framed, at the usual width, or finer still.
        """
        sample = self._samples[index]
        near_xy: np.ndarray | None = None
        framed, width = self._first_zooms[index], self._widths[index] or self._usual_width
        to_usual = min(self._usual_width / width, 3.0)
        zoom = framed * (to_usual / framed) ** np.clip(rng.uniform(-1, 1.5), 0, 1)
        if framed < 0.9 and rng.random() < _FINE_SHARE:
            zoom = max(1.0, zoom)
        zoom *= log_uniform(rng, 1 / _ZOOM_SPREAD, _ZOOM_SPREAD) ** self._settings.augmentation
        if sample.class_map.size * zoom**2 > 2 * side**2 and rng.random() < _LESION_CENTRED_SHARE:
            lesion_yx = np.argwhere(sample.class_map[::4, ::4] >= self._classes.first_disease)
            near_xy = 4 * lesion_yx[rng.integers(len(lesion_yx)), ::-1] if len(lesion_yx) else None
        sample = _with_marks(sample)
        if zoom < 0.5:
            sample = _reduced(sample, zoom * max(sample.class_map.shape))
            zoom, near_xy = 1.0, None if near_xy is None else near_xy * zoom
            width *= sample.class_map.shape[0] / self._samples[index].class_map.shape[0]
        is_detailed = self._widths[index] is None or width * zoom >= _MIN_DETAILED_SHARE * self._usual_width
        return self._lit(random_view(sample, side, rng, zoom, near_xy), rng), bool(is_detailed)

    def _sheet(self, rng: np.random.Generator, side: int) -> Example:
        """Make a grid of small leaves, as the search for leaves meets them on a reduced scan."""
        count = int(rng.integers(2, 6))
        cell, is_cut_out = math.ceil(side / count), rng.random() < 0.75
        margin = cell // 2 if is_cut_out else 0  # The margin lets leaves reach their neighbours.
        sheet = self._backdrop(rng, count * cell + 2 * margin)
        numbers = np.zeros_like(sheet.class_map)
        fill, reach = log_uniform(rng, 0.6, 1.5 if is_cut_out else 1.1), cell + 2 * margin
        for row, column in np.ndindex(count, count):
            sample = self._samples[int(rng.integers(len(self._samples)))]
            small = _reduced(_with_marks(sample), fill * cell * rng.uniform(0.8, 1.1))
            centre = (np.array(small.class_map.shape[::-1]) - 1) / 2
            turn = random_linear(rng, 1.0, any_angle=rng.random() < 0.3)
            placed = warped(small, (reach, reach), turn, centre, np.full(2, (reach - 1) / 2))
            place = np.s_[row * cell : row * cell + reach, column * cell : column * cell + reach]
            if is_cut_out:
                lay(placed, Sample(sheet.photo[place], sheet.class_map[place]), numbers[place], rng)
            else:
                sheet.photo[place], sheet.class_map[place] = placed.photo, placed.class_map
        inner = np.s_[margin : margin + side, margin : margin + side]
        lit = self._lit(Sample(sheet.photo[inner].copy(), sheet.class_map[inner].copy()), rng)
        return Example(lit.photo, lit.class_map, numbers[inner], lesion_weight=0.0)


def _with_marks(sample: Sample) -> Sample:
    """Put UNMARKED into the class map, so that unmarked pixels follow every warp and paste."""
    return Sample(sample.photo, sample.marks)


def _reduced(sample: Sample, long_side: float) -> Sample:
    height, width = sample.class_map.shape
    zoom = long_side / max(height, width)
    size = max(1, round(width * zoom)), max(1, round(height * zoom))
    # Sampling to twice the size, then averaging, is near a full average at a fraction of its cost.
    doubled = cv2.resize(sample.photo, (2 * size[0], 2 * size[1]))
    return Sample(
        cv2.resize(doubled, size, interpolation=cv2.INTER_AREA),
        cv2.resize(sample.class_map, size, interpolation=cv2.INTER_NEAREST_EXACT),
    )
