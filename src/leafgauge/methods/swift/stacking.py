"""What swift's two kinds of batch have in common."""

from collections.abc import Callable

import numpy as np
import torch

from leafgauge.labels.sample import Sample
from leafgauge.methods.base import Batch
from leafgauge.methods.swift.settings import SwiftSettings

_WIDE_SHARE = 0.25  # of the batches

# Given a side, makes a square example and says whether its lesions are large enough to learn from.
ExampleMaker = Callable[[np.random.Generator, int], tuple[Sample, bool]]


def stacked(
    example: ExampleMaker, rng: np.random.Generator, settings: SwiftSettings, wide_side: int
) -> Batch:
    """Far from a crop's edge a network sees what it never does near one, so some crops are larger."""
    side = wide_side if rng.random() < _WIDE_SHARE else settings.crop
    count = max(2, round(settings.batch_size * (settings.crop / side) ** 2))
    examples, detailed = zip(*(example(rng, side) for _ in range(count)), strict=True)
    return {
        "photos": torch.from_numpy(np.stack([one.photo for one in examples])),
        "class_maps": torch.from_numpy(np.stack([one.class_map for one in examples])),
        "detailed": torch.tensor(detailed),
    }
