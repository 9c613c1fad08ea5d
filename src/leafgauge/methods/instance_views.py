"""The augmented photos of one batch, for the instance methods."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from leafgauge.labels.sample import Sample
from leafgauge.methods.augment import log_uniform, random_linear, relit, warped
from leafgauge.methods.copy_paste import paste_some

Augmentation = Literal["turns", "paper", "flips"]

_MOST_CANVAS_PX = 512 * 512  # Larger photos are seen through a window, which bounds memory.
_MEAN_RGB = (124, 116, 104)  # Padding in this colour is about zero once normalised.


@dataclass(frozen=True)
class Views:
    samples: Sequence[Sample]
    batch_size: int
    augmentation: Augmentation
    paste_chance: float = 0.0

    def __call__(self, rng: np.random.Generator) -> list[Sample]:
        return self.draw(rng)[0]

    def draw(self, rng: np.random.Generator) -> tuple[list[Sample], list[bool]]:
        return self.of([self._any(rng) for _ in range(self.batch_size)], rng)

    def of(self, chosen: Sequence[Sample], rng: np.random.Generator) -> tuple[list[Sample], list[bool]]:
        """Return a view of each chosen sample, and whether another photo was pasted onto it.

        All are of one size, with sides that are multiples of 32, except under the paper's augmentation.
        """
        canvas_wh = _canvas(chosen[0])
        views, pasted = [], []
        for sample in chosen:
            view = self._view(sample, canvas_wh, rng)
            pasted.append(self.paste_chance > 0 and rng.random() < self.paste_chance)
            if pasted[-1]:
                view = paste_some(view, self._view(self._any(rng), canvas_wh, rng), rng)
            if self.augmentation == "turns":
                view = replace(view, photo=relit(view.photo, rng, strength=0.5))
            views.append(view)
        return views, pasted

    def _any(self, rng: np.random.Generator) -> Sample:
        return self.samples[int(rng.integers(len(self.samples)))]

    def _view(self, sample: Sample, canvas_wh: np.ndarray, rng: np.random.Generator) -> Sample:
        if self.augmentation == "paper":
            return _paper_view(sample, rng)
        if self.augmentation == "flips":
            return window(sample, canvas_wh, np.diag([rng.choice([-1.0, 1.0]), 1]), _centre(sample))
        return _turned_view(sample, canvas_wh, rng)


def size_wh(sample: Sample) -> np.ndarray:
    return np.array(sample.class_map.shape[::-1])


def window(sample: Sample, canvas_wh: np.ndarray, linear: np.ndarray, centre_xy: np.ndarray) -> Sample:
    width, height = np.maximum(np.rint(canvas_wh), 1).astype(int).tolist()
    return warped(sample, (width, height), linear, centre_xy, (np.array([width, height]) - 1) / 2)


def resized(sample: Sample, short_side: float, long_limit: float = np.inf) -> Sample:
    photo_wh = size_wh(sample)
    zoom = min(short_side / photo_wh.min(), long_limit / photo_wh.max())
    return window(sample, photo_wh * zoom, zoom * np.eye(2), _centre(sample))


def padded(planes: Sequence[np.ndarray], fill: int | tuple[int, ...] = 0) -> Tensor:
    """Stack (H, W, ...) arrays, padded at the right and bottom to a common multiple of 32."""
    height, width = -(-np.max([plane.shape[:2] for plane in planes], axis=0) // 32) * 32
    stack = np.empty((len(planes), height, width, *planes[0].shape[2:]), planes[0].dtype)
    for slot, plane in zip(stack, planes, strict=True):
        slot[len(plane) :] = slot[:, plane.shape[1] :] = fill
        slot[: len(plane), : plane.shape[1]] = plane
    return torch.from_numpy(stack)


def photo_batch(views: Sequence[Sample]) -> dict[str, Tensor]:
    """Stack the views as `photos`, and add their unpadded `sizes_wh` if any is padded."""
    photos = padded([view.photo for view in views], _MEAN_RGB)
    if all(view.photo.shape == photos.shape[1:] for view in views):
        return {"photos": photos}
    return {"photos": photos, "sizes_wh": torch.from_numpy(np.stack([size_wh(view) for view in views]))}


def _centre(sample: Sample) -> np.ndarray:
    return (size_wh(sample) - 1) / 2


def _canvas(sample: Sample) -> np.ndarray:
    photo_wh = size_wh(sample)
    share = min(1.0, np.sqrt(_MOST_CANVAS_PX / photo_wh.prod()))
    return np.maximum(np.ceil(photo_wh * share / 32), 2) * 32


def _turned_view(sample: Sample, canvas_wh: np.ndarray, rng: np.random.Generator) -> Sample:
    zoom = log_uniform(rng, 0.8, 1.25)
    oblong = canvas_wh.max() > 1.3 * canvas_wh.min()
    linear = random_linear(rng, zoom, any_angle=not oblong and rng.random() < 0.3)
    if oblong and np.argmax(np.abs(linear) @ size_wh(sample)) != np.argmax(canvas_wh):
        linear = linear[::-1]  # A long leaf must lie along the canvas, or most of it would be cut off.
    seen_wh = np.abs(np.linalg.inv(linear)) @ canvas_wh
    slack = np.maximum((size_wh(sample) - seen_wh) / 2, 0.05 * size_wh(sample))
    return window(sample, canvas_wh, linear, _centre(sample) + rng.uniform(-slack, slack))


def _paper_view(sample: Sample, rng: np.random.Generator) -> Sample:
    """Flip, crop and resize as DETR does, with the working scale in place of its short side of 800."""
    unit = size_wh(sample).min() / 800
    crop_wh, corner = size_wh(sample), np.zeros(2)
    if rng.random() < 0.5:
        shrunk = rng.choice([400, 500, 600]) / crop_wh.min()
        crop_wh = rng.uniform(384, np.clip(crop_wh * shrunk, 384, 600)) / shrunk
        corner = rng.random(2) * (size_wh(sample) - crop_wh)
    zoom = min(unit * rng.choice(np.arange(480, 801, 32)) / crop_wh.min(), 1333 / crop_wh.max())
    linear = zoom * np.diag([rng.choice([-1, 1]), 1])
    return window(sample, crop_wh * zoom, linear, corner + (crop_wh - 1) / 2)
