"""From examples to a batch, with second views of some for the steadiness loss."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
import torch

from leafgauge.core.classes import UNMARKED
from leafgauge.methods.augment import recast
from leafgauge.methods.base import Batch
from leafgauge.methods.swift.settings import SwiftSettings

_WIDE_SHARE = 0.2  # This share of the batches has fewer, larger crops.
# The contact band reaches this many cells of 2 px. So wide a band parts two leaves even where it is faint.
_CONTACT_REACH = 3.0


class Example(NamedTuple):
    """A square photo with its labels. A weight is one number for all pixels, or a plane."""

    photo: np.ndarray
    class_map: np.ndarray
    numbers: np.ndarray | None = None  # Each leaf has a uint8 number, needed only where leaves touch.
    leaf_weight: np.ndarray | float = 1.0
    lesion_weight: np.ndarray | float = 1.0
    cast: float = 0.25  # The light's colour may change this much before the labels no longer hold.


# An example is made from a random generator and the square's side.
ExampleMaker = Callable[[np.random.Generator, int], Example]


def without_unmarked(example: Example) -> Example:
    """Give no weight to the pixels that are UNMARKED in an example's class map."""
    is_marked = example.class_map != UNMARKED
    return example._replace(
        class_map=example.class_map * is_marked,
        leaf_weight=example.leaf_weight * is_marked,
        lesion_weight=example.lesion_weight * is_marked,
    )


def stacked(
    example: ExampleMaker, rng: np.random.Generator, settings: SwiftSettings, wide_side: int
) -> Batch:
    """Make a batch of examples.

    Its last `twins` photos repeat the first ones: transposed, moved by `shift_px`, and in other light.
    """
    # In a small crop every pixel is near an edge, unlike in a whole photo, so some crops are larger.
    side = wide_side if rng.random() < _WIDE_SHARE else settings.crop
    count = max(2, round(settings.batch_size * (settings.crop / side) ** 2))
    twins, shift_px = int(count * settings.twins), 4 * int(rng.integers(1, 5))
    examples = [example(rng, side) for _ in range(count - twins)]
    examples += [_twin(one, shift_px, rng) for one in examples[:twins]]
    weights = [[_halved(weight, side) for weight in (one.leaf_weight, one.lesion_weight)] for one in examples]
    return {
        "photos": torch.from_numpy(np.stack([one.photo for one in examples])),
        "class_maps": torch.from_numpy(np.stack([one.class_map for one in examples])),
        "contacts": torch.from_numpy(np.stack([contact_band(one.numbers, side) for one in examples])),
        "weights": torch.from_numpy(np.array(weights)),
        "twins": torch.tensor(twins),
        "shift_px": torch.tensor(shift_px),
    }


def _twin(example: Example, shift_px: int, rng: np.random.Generator) -> Example:
    def moved(plane: np.ndarray) -> np.ndarray:
        kept = np.ascontiguousarray(plane.swapaxes(0, 1)[:-shift_px, :-shift_px])
        return cv2.copyMakeBorder(kept, shift_px, 0, shift_px, 0, cv2.BORDER_REFLECT)

    twin = Example._make(moved(one) if isinstance(one, np.ndarray) else one for one in example)
    return twin._replace(photo=recast(twin.photo, rng, example.cast))


def _halved(weight: np.ndarray | float, side: int) -> np.ndarray:
    return np.broadcast_to(weight, (side, side))[::2, ::2].astype(np.float32)


def contact_band(numbers: np.ndarray | None, side: int) -> np.ndarray:
    """Return a (side / 4, side / 4) target that is 1 where two leaves meet, and fades to 0 on either side."""
    if numbers is None:
        return np.zeros((side // 4, side // 4), np.float32)
    cells, near = np.ascontiguousarray(numbers[::2, ::2]), np.ones((3, 3), np.uint8)
    # Taking 1 off wraps the background round to 255, so that it is never the lowest.
    highest, lowest = cv2.dilate(cells, near).astype(np.int16), cv2.erode(cells - np.uint8(1), near)
    distance = cv2.distanceTransform((highest - 1 <= lowest).view(np.uint8), cv2.DIST_L2, 3)
    band = np.clip(1.15 - distance / (_CONTACT_REACH + 1), 0, 1)
    return cv2.resize(band, (side // 4, side // 4), interpolation=cv2.INTER_AREA)
