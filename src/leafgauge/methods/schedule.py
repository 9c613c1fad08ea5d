"""How long a run is, and how its learning rate follows the share that is spent."""

import statistics
from collections.abc import Sequence

from leafgauge.labels.sample import Sample

_WARM_UP = 0.04


def warm_up_and_decay(progress: float) -> float:
    return max(0.01, min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP)))


def epochs_of(steps: float, samples: Sequence[Sample], batch_size: int) -> float:
    """A number of steps in a canopy set's epochs, which the loop counts in frames of up to 640 px."""
    areas = [sample.class_map.size for sample in samples]
    frame_px = min(statistics.median_high(areas), 640**2)
    return steps * batch_size / sum(max(1, area / frame_px) for area in areas)
