"""Training batches: single leaves, leaves on other backgrounds, sheets of small leaves, and no leaf."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch

from leafgauge.core.classes import Classes
from leafgauge.inference.finding import labelled_leaf_width
from leafgauge.inference.windows import network_side
from leafgauge.labels.sample import Sample
from leafgauge.methods.augment import log_uniform, random_linear, random_view, relit, warped
from leafgauge.methods.base import Batch
from leafgauge.methods.swift.backdrops import random_backdrop
from leafgauge.methods.swift.settings import SwiftSettings

_ZOOM_SPREAD = 1.3
_WIDE_SHARE = 0.25  # of the batches
_LESION_CENTRED_SHARE = 0.6  # of the crops of a large photo, most of which would else show no lesion
_EMPTY_SHARE, _SHEET_SHARE, _REPLACED_SHARE = 0.03, 0.08, 0.2


class SwiftBatches:
    def __init__(self, samples: Sequence[Sample], classes: Classes, settings: SwiftSettings) -> None:
        self._samples, self._has_leaf = samples, classes.has_leaf
        self._first_disease = classes.first_disease
        self._batch_size, self._side, self._strength = (
            settings.batch_size,
            settings.crop,
            settings.augmentation,
        )
        self._scenes = [sample.photo for sample in samples if not sample.class_map.any()]
        widths = [labelled_leaf_width(sample.class_map) if self._has_leaf else None for sample in samples]
        usual = float(np.median([width for width in widths if width] or [1]))
        self._zooms_to_usual = [min(usual / (width or usual), 3.0) for width in widths]
        # Far from a crop's edge a network sees what it never does near one, so some crops are larger.
        longest = max(max(sample.class_map.shape) for sample in samples)
        self._wide_side = max(self._side, network_side(min(2 * self._side, longest)))

    def __call__(self, rng: np.random.Generator) -> Batch:
        side = self._wide_side if rng.random() < _WIDE_SHARE else self._side
        count = max(2, round(self._batch_size * (self._side / side) ** 2))
        examples, detailed = zip(*(self._example(rng, side) for _ in range(count)), strict=True)
        return {
            "photos": torch.from_numpy(np.stack([example.photo for example in examples])),
            "class_maps": torch.from_numpy(np.stack([example.class_map for example in examples])),
            "detailed": torch.tensor(detailed),
        }

    def _example(self, rng: np.random.Generator, side: int) -> tuple[Sample, bool]:
        """An example, and whether its lesions are large enough to learn from."""
        kind = rng.random() if self._has_leaf else 1.0
        if kind < _EMPTY_SHARE:
            return Sample(random_backdrop(side, rng, self._scenes), np.zeros((side, side), np.uint8)), True
        is_sheet = kind < _EMPTY_SHARE + _SHEET_SHARE
        example = self._sheet(rng, side) if is_sheet else self._single(rng, side)
        photo = relit(example.photo, rng, self._strength) if rng.random() < 0.8 else example.photo
        if self._has_leaf and rng.random() < (0.6 if is_sheet else _REPLACED_SHARE * self._strength):
            photo = _pasted(photo, example.class_map > 0, random_backdrop(side, rng, self._scenes), rng)
        return Sample(photo, example.class_map), not is_sheet

    def _single(self, rng: np.random.Generator, side: int) -> Sample:
        """Measuring shows a leaf either as framed or brought to the usual width, so training does too."""
        index = int(rng.integers(len(self._samples)))
        sample, near_xy = self._samples[index], None
        zoom = self._zooms_to_usual[index] ** np.clip(rng.uniform(-1, 1.5), 0, 1)
        zoom *= log_uniform(rng, 1 / _ZOOM_SPREAD, _ZOOM_SPREAD) ** self._strength
        if sample.class_map.size > 2 * side**2 and rng.random() < _LESION_CENTRED_SHARE:
            lesion_yx = np.argwhere(sample.class_map[::4, ::4] >= self._first_disease)
            near_xy = 4 * lesion_yx[rng.integers(len(lesion_yx)), ::-1] if len(lesion_yx) else None
        return random_view(sample, side, rng, zoom, near_xy)

    def _sheet(self, rng: np.random.Generator, side: int) -> Sample:
        """A grid of small leaves, as the search for leaves meets them on a reduced scan."""
        count = int(rng.integers(2, 6))
        cell = -(-side // count)
        photo = np.zeros((count * cell, count * cell, 3), np.uint8)
        class_map = np.zeros(photo.shape[:2], np.uint8)
        fill = log_uniform(rng, 0.6, 1.1)
        for row, column in np.ndindex(count, count):
            sample = self._samples[int(rng.integers(len(self._samples)))]
            small = _reduced(sample, fill * cell * rng.uniform(0.8, 1.1))
            centre = (np.array(small.class_map.shape[::-1]) - 1) / 2
            turn = random_linear(rng, 1.0, any_angle=rng.random() < 0.3)
            placed = warped(small, (cell, cell), turn, centre, np.full(2, (cell - 1) / 2))
            place = np.s_[row * cell : (row + 1) * cell, column * cell : (column + 1) * cell]
            photo[place], class_map[place] = placed.photo, placed.class_map
        return Sample(photo[:side, :side].copy(), class_map[:side, :side].copy())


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


def _pasted(
    photo: np.ndarray, leaf: np.ndarray, backdrop: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    cover: np.ndarray = leaf.astype(np.float32)
    if rng.random() < 0.6:
        cover = cv2.GaussianBlur(cover, (3, 3), 0.7)
    return cv2.blendLinear(photo, backdrop, cover, 1 - cover)
