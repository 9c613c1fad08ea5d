"""Training batches from crop stands: around rare lesions, around false alarms, and anywhere."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from leafgauge.inference.stands.canopy import ZOOM_SPREAD
from leafgauge.labels.sample import Sample
from leafgauge.methods.augment import random_linear, relit
from leafgauge.methods.base import Batch
from leafgauge.methods.swift.collating import Example, stacked, without_unmarked
from leafgauge.methods.swift.settings import SwiftSettings
from leafgauge.photos.resizing import resized

_LESION_SHARE, _FALSE_ALARM_SHARE = 0.5, 0.15
_FAR_ZOOM_SHARE, _NEAR_ZOOM_SPREAD = 0.35, 1.4
# Wide crops are at least this large. A network that has only seen smaller ones misses lesions in the middle
# of a large tile.
_MIN_WIDE_SIDE = 384
_POINTS_KEPT = 256  # About this many outline points are kept for each class in each photo.
_SEARCHED_BATCHES = 12
# An error within a square of this many cells round a lesion is a loose outline, and no false alarm.
_ALARM_MARGIN = 9


class CanopyBatches:
    def __init__(
        self, samples: Sequence[Sample], settings: SwiftSettings, false_alarms: np.ndarray | None = None
    ) -> None:
        self._samples, self._settings = samples, settings
        self._false_alarms = np.zeros((0, 3), int) if false_alarms is None else false_alarms
        self._chances = _chances(samples)
        self._lesions = _lesion_points(samples)

    def __call__(self, rng: np.random.Generator) -> Batch:
        return stacked(self._example, rng, self._settings, max(_MIN_WIDE_SIDE, 2 * self._settings.crop))

    def _example(self, rng: np.random.Generator, side: int) -> Example:
        spread = ZOOM_SPREAD if rng.random() < _FAR_ZOOM_SHARE else _NEAR_ZOOM_SPREAD
        zoom, kind = spread ** rng.uniform(-1, 1), rng.random()
        if kind < _LESION_SHARE:  # Every class is drawn equally often, however rare it is.
            photos = self._lesions[rng.integers(len(self._lesions))]
            index, points = photos[rng.integers(len(photos))]
            point_xy = points[rng.integers(len(points))]
        elif kind < _LESION_SHARE + _FALSE_ALARM_SHARE and len(self._false_alarms):
            index, *point_xy = self._false_alarms[rng.integers(len(self._false_alarms))]
        else:
            index = int(np.searchsorted(self._chances, rng.random()))
            point_xy = rng.uniform(0, self._samples[index].class_map.shape[::-1])
        centre_xy = point_xy + rng.uniform(-0.4, 0.4, 2) * side / zoom
        view = _view(self._samples[index], centre_xy, side, zoom, rng)
        photo = relit(view.photo, rng, self._settings.augmentation) if rng.random() < 0.8 else view.photo
        example = Example(photo, view.class_map)
        return example if self._samples[index].unmarked is None else without_unmarked(example)


def _chances(samples: Sequence[Sample]) -> np.ndarray:
    """Return the cumulative chance of each photo.

    It goes by side, not area, so that small photos still occur.
    """
    sides = np.cumsum([math.sqrt(sample.class_map.size) for sample in samples])
    return sides / sides[-1]


def _lesion_points(samples: Sequence[Sample]) -> list[list[tuple[int, np.ndarray]]]:
    """List for each class the photos that show it, with points on its outlines.

    Outline points favour small lesions more than area would.
    """
    by_class = defaultdict(list)
    for index, sample in enumerate(samples):
        for class_id in range(1, int(sample.class_map.max()) + 1):
            marked = (sample.class_map == class_id).view(np.uint8)
            if outlines := cv2.findContours(marked, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
                points = np.concatenate(outlines)[:, 0]
                by_class[class_id].append((index, points[:: 1 + len(points) // _POINTS_KEPT].copy()))
    return list(by_class.values())


def _view(sample: Sample, centre_xy: np.ndarray, side: int, zoom: float, rng: np.random.Generator) -> Sample:
    """Cut a turned and zoomed square from a sample, reading only that part.

    The photo's edges are mirrored.
    """
    size, reach = np.array(sample.class_map.shape[::-1]), side / zoom / 2
    centre_xy = np.clip(centre_xy, np.minimum(reach, size / 2), np.maximum(size - reach, size / 2))
    is_slanted = rng.random() < 0.5
    reach = 2 + reach * (math.sqrt(2) if is_slanted else 1)
    (x0, y0), (x1, y1) = np.clip([centre_xy - reach, centre_xy + reach], 0, size).astype(int)
    window = np.s_[y0:y1, x0:x1]
    photo, unmarked = sample.photo[window], None if sample.unmarked is None else sample.unmarked[window]
    class_map = Sample(photo, sample.class_map[window], unmarked=unmarked).marks
    centre_xy = centre_xy - (x0, y0)
    if zoom < 0.7:  # Warping alone would sample without averaging.
        small = max(1, round((x1 - x0) * zoom)), max(1, round((y1 - y0) * zoom))
        photo, class_map = (
            resized(photo, small),
            cv2.resize(class_map, small, interpolation=cv2.INTER_NEAREST_EXACT),
        )
        centre_xy, zoom = centre_xy * zoom, 1.0
    linear = random_linear(rng, zoom, any_angle=is_slanted)
    matrix = np.column_stack([linear, side / 2 - linear @ centre_xy])
    return Sample(
        cv2.warpAffine(photo, matrix, (side, side), flags=cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT),
        cv2.warpAffine(
            class_map, matrix, (side, side), flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT
        ),
    )


def find_false_alarms(
    samples: Sequence[Sample],
    lesions: Callable[[np.ndarray], np.ndarray],
    settings: SwiftSettings,
    rng: np.random.Generator,
) -> np.ndarray:
    """Search random windows for false alarms, and return rows of (sample, x, y).

    `lesions` predicts a mask for a stack of windows, at half their size.
    """
    side, chances, found = 2 * settings.crop, _chances(samples), []
    for _ in range(_SEARCHED_BATCHES):
        places, windows = [], []
        for index in np.searchsorted(chances, rng.random(settings.batch_size)).tolist():
            sample = samples[index]
            y, x = rng.integers(0, np.maximum(1, np.subtract(sample.class_map.shape, side)))
            truth = sample.class_map[y : y + side : 2, x : x + side : 2]
            photo = sample.photo[y : y + side, x : x + side]
            places.append((index, x, y, cv2.dilate(truth, np.ones((_ALARM_MARGIN,) * 2, np.uint8))))
            windows.append(
                cv2.copyMakeBorder(photo, 0, side - len(photo), 0, side - photo.shape[1], cv2.BORDER_REFLECT)
            )
        for (index, x, y, near), marked in zip(places, lesions(np.stack(windows)), strict=True):
            wrong_yx = np.argwhere(marked[: near.shape[0], : near.shape[1]] & (near == 0))
            picked = wrong_yx[:: max(1, math.isqrt(len(wrong_yx)) * 8)]  # A larger mistake gives more points.
            found += [(index, x + 2 * column, y + 2 * row) for row, column in picked]
    return np.array(found, np.int64).reshape(-1, 3)
