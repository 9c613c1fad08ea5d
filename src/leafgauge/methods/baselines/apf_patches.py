"""Adaptive patching: training only on the windows that hold lesion, labelled or predicted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from leafgauge.labels.sample import Sample
from leafgauge.methods.base import Batch

_STRIDES_A_SIDE = 4


def selected_windows(selection: np.ndarray, side: int) -> np.ndarray:
    """Return y and x of the windows, a quarter of a side apart, of which `selection` covers over 1 %."""
    stride = side // _STRIDES_A_SIDE
    rows, columns = (max(_STRIDES_A_SIDE, -(-length // stride)) for length in selection.shape)
    padded = window(selection, 0, 0, rows * stride, columns * stride)
    blocks = np.count_nonzero(padded.reshape(rows, stride, columns, stride), axis=(1, 3))
    counts = np.lib.stride_tricks.sliding_window_view(blocks, (_STRIDES_A_SIDE,) * 2).sum((2, 3))
    return stride * np.argwhere(100 * counts > side**2)


def window(image: np.ndarray, y: int, x: int, height: int, width: int) -> np.ndarray:
    """Cut a window, padded with black beyond the photo so that its borders are trained on too."""
    part = image[y : y + height, x : x + width]
    padded = np.zeros((height, width, *image.shape[2:]), image.dtype)
    padded[: part.shape[0], : part.shape[1]] = part
    return padded


def patch_list(
    samples: Sequence[Sample], side: int, predicted: dict[int, np.ndarray] | None = None
) -> np.ndarray:
    """List patches as rows of (photo, y, x). A photo in `predicted` takes its windows from there."""
    rows = []
    for index in range(len(samples)):
        found = (predicted or {}).get(index)
        windows = selected_windows(samples[index].class_map, side) if found is None else found
        rows.append(np.column_stack([np.full(len(windows), index), windows]))
    return np.concatenate(rows)


@dataclass(frozen=True)
class PatchBatches:
    samples: Sequence[Sample]
    patches: np.ndarray
    side: int
    batch_size: int

    def __call__(self, rng: np.random.Generator) -> Batch:
        photos, class_maps = [], []
        for index, y, x in rng.choice(self.patches, self.batch_size).tolist():
            sample = self.samples[index]
            axes = tuple(np.flatnonzero((rng.random() < 0.5) & (rng.random(2) < 0.5)).tolist())
            photos.append(np.flip(window(sample.photo, y, x, self.side, self.side), axes))
            class_maps.append(np.flip(window(sample.class_map, y, x, self.side, self.side), axes))
        return {
            "photos": torch.from_numpy(np.stack(photos)),
            "class_maps": torch.from_numpy(np.stack(class_maps)),
        }
