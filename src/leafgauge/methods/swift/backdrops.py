"""Made-up backgrounds, so that a model trained on one table finds leaves on any other."""

from collections.abc import Sequence

import cv2
import numpy as np


def _colour(rng: np.random.Generator) -> np.ndarray:
    kind = rng.random()
    if kind < 0.3:  # paper, a scanner's lid
        return rng.uniform(215, 275) + rng.uniform(-6, 6, 3)
    if kind < 0.45:  # black cloth, an open scanner
        return rng.uniform(-15, 45) + rng.uniform(-4, 4, 3)
    if kind < 0.65:
        return rng.uniform(50, 215) + rng.uniform(-15, 15, 3)
    return rng.uniform(0, 255, 3)


def _add_clutter(backdrop: np.ndarray, rng: np.random.Generator) -> None:
    """Labels, rulers and coins."""
    side = backdrop.shape[0]
    for _ in range(rng.integers(1, 5)):
        (x, y), (width, height) = rng.integers(0, side, 2).tolist(), rng.integers(4, side // 2, 2).tolist()
        colour = _colour(rng).tolist()
        shape = rng.integers(3)
        if shape == 0:
            cv2.rectangle(backdrop, (x, y), (x + width, y + height), colour, -1)
        elif shape == 1:
            cv2.circle(backdrop, (x, y), width // 3, colour, -1, cv2.LINE_AA)
        else:
            text = str(rng.integers(10**5))
            cv2.putText(backdrop, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(0.4, 1.2), colour, 2)


def random_backdrop(side: int, rng: np.random.Generator, scenes: Sequence[np.ndarray]) -> np.ndarray:
    """A square without a leaf: one of `scenes`, or a plain surface with uneven light and grain."""
    if scenes and rng.random() < 0.3:
        return cv2.resize(scenes[int(rng.integers(len(scenes)))], (side, side))
    light = _colour(rng) + rng.normal(0, rng.choice([0, 6, 18]), (3, 3, 1))
    backdrop = cv2.resize(np.clip(light, 0, 255).astype(np.uint8), (side, side))
    if rng.random() < 0.5:
        grain_side = side // rng.choice([1, 2, 6])
        grain = rng.integers(0, 256, (grain_side, grain_side, rng.choice([1, 1, 3])), np.uint8)
        grain = cv2.resize(np.ascontiguousarray(np.broadcast_to(grain, (*grain.shape[:2], 3))), (side, side))
        strength = rng.uniform(0.02, 0.3) if rng.random() < 0.9 else 1.0
        backdrop = cv2.addWeighted(backdrop, 1, grain, strength, -128 * strength)
    if rng.random() < 0.4:
        _add_clutter(backdrop, rng)
    return backdrop
