"""Drawn tomato leaflets with their true class maps, for the demo and for tests."""

from collections.abc import Sequence
from typing import Literal

import cv2
import numpy as np

from leafgauge.core.classes import LEAF, Classes

DRAWN_CLASSES = Classes(("background", "leaf", "early_blight", "late_blight"))

Disease = Literal["early_blight", "late_blight"]
Drawing = tuple[np.ndarray, np.ndarray]  # (H, W, 3) uint8 RGB, and (H, W) uint8 of DRAWN_CLASSES


def draw_leaf(
    rng: np.random.Generator, *, size: int = 256, disease: Disease | None = None, lesions: int | None = None
) -> Drawing:
    """Draw one leaflet on a grey table. `lesions` is how many are drawn, and some may run together."""
    table = _table(rng, (size, size))
    class_map = _add_leaf(rng, table, disease, lesions)
    return _photographed(rng, table), class_map


def draw_sheet(
    rng: np.random.Generator, diseases: Sequence[Disease | None], *, columns: int = 3, size: int = 256
) -> Drawing:
    """Draw several leaflets in rows, each in a square of `size` pixels."""
    shape = (-(-len(diseases) // columns) * size, columns * size)
    table, class_map = _table(rng, shape), np.zeros(shape, np.uint8)
    for index, disease in enumerate(diseases):
        top, left = (size * place for place in divmod(index, columns))
        square = np.s_[top : top + size, left : left + size]
        class_map[square] = _add_leaf(rng, table[square], disease, None)
    return _photographed(rng, table), class_map


def _noise(rng: np.random.Generator, shape: tuple[int, ...], cells: int) -> np.ndarray:
    """Return smooth noise, with a spread near 1 and about `cells` bumps across."""
    coarse = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def _tint(canvas: np.ndarray, colour: Sequence[float] | np.ndarray, opacity: np.ndarray) -> None:
    canvas += (np.asarray(colour, np.float32) - canvas) * np.clip(opacity, 0, 1)[..., None]


def _table(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    light = rng.uniform(115, 150) + 8 * _noise(rng, shape, 3) + 4 * rng.standard_normal(shape, np.float32)
    return light[..., None] * np.array([1, 0.96, 1.02], np.float32)


def _photographed(rng: np.random.Generator, scene: np.ndarray) -> np.ndarray:
    grain = 2.5 * rng.standard_normal((*scene.shape[:2], 1), np.float32)
    return np.clip(cv2.GaussianBlur(scene, (0, 0), 0.5) + grain, 0, 255).astype(np.uint8)


def _add_leaf(
    rng: np.random.Generator, scene: np.ndarray, disease: Disease | None, lesions: int | None
) -> np.ndarray:
    """Paint a leaflet and its shadow on a square scene, and return its class map."""
    size = len(scene)
    # Leaf coordinates, in blade lengths: `along` runs from the stalk (0) to the tip (1).
    y, x = (np.indices((size, size), np.float32) / size - 0.5) / rng.uniform(0.7, 0.78)
    angle = rng.uniform(-0.6, 0.6)
    along = 0.43 - y * float(np.cos(angle)) + x * float(np.sin(angle))
    across = x * float(np.cos(angle)) + y * float(np.sin(angle)) + rng.uniform(-0.2, 0.2) * (along - 0.4) ** 2
    across += 0.004 * _noise(rng, along.shape, 12)
    side = np.abs(across)
    # Side veins leave the midrib at whole values of `rib`, and each ends in a tooth of the margin.
    rib = (along - 1.15 * side + 0.9 * side**2) * rng.uniform(6, 7.5) + np.where(across > 0, rng.random(), 0)
    rib += 0.05 * _noise(rng, along.shape, 14)
    tooth = np.minimum((rib + 0.75) % 1 / 0.75, (1 - (rib + 0.75) % 1) / 0.25)
    outline = np.sin(np.pi * np.clip(along, 0, 1) ** 0.6).clip(0) ** 0.9
    half_width = rng.uniform(0.31, 0.38) * outline * (1 - rng.uniform(0.12, 0.22) * (1 - tooth))
    stalk = (side < max(0.017, 1.2 / size)) & (along > -0.13) & (along < 0.5)
    _, parts = cv2.connectedComponents(((side < half_width - 0.002) | stalk).view(np.uint8))
    leaf = parts == parts[stalk][0]  # This drops the odd pixel that a tooth cuts off.

    green = {None: (84, 124, 84), "early_blight": (66, 106, 48), "late_blight": (104, 142, 78)}[disease]
    blade = np.full(scene.shape, green + rng.uniform(-6, 6, 3), np.float32)
    _tint(blade, (120, 148, 78), 0.12 + 0.12 * _noise(rng, leaf.shape, 7))
    from_vein = np.abs((rib + 0.5) % 1 - 0.5)
    _tint(blade, (146, 172, 120), 0.5 * (1 - from_vein / 0.05) * (1 - 2 * side).clip(0))
    _tint(blade, (150, 176, 118), 0.85 * (1.3 - side / (0.014 - 0.011 * along.clip(0, 1))).clip(0, 1))
    class_map = leaf.astype(np.uint8) * LEAF
    if disease:
        paint = _paint_early_blight if disease == "early_blight" else _paint_late_blight
        places = np.argwhere(leaf & (along > 0.12) & (side > 0.4 * half_width * (disease == "late_blight")))
        class_map[leaf & paint(rng, blade, places, lesions)] = DRAWN_CLASSES.names.index(disease)
    relief = np.sqrt(from_vein) + 0.12 * _noise(rng, leaf.shape, 36)  # The blade bulges between its veins.
    slope = np.gradient(cv2.GaussianBlur(relief, (0, 0), size / 200), axis=0) * size / 256
    mottle = 0.06 * _noise(rng, leaf.shape, 5) + 0.035 * _noise(rng, leaf.shape, 110)
    blade *= (1 + 1.1 * slope + mottle)[..., None]

    shift = np.array([[1, 0, 0.015 * size], [0, 1, 0.02 * size]])
    shadow = cv2.GaussianBlur(cv2.warpAffine(leaf.astype(np.float32), shift, (size, size)), (0, 0), size / 60)
    scene *= 1 - 0.4 * shadow[..., None]
    scene[leaf] = blade[leaf]
    return class_map


def _distance(rng: np.random.Generator, size: int, places: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Return each pixel's distance from the nearest lesion's centre, in radii, so that below 1 is inside."""
    y, x = np.indices((size, size), np.float32) + size * 0.005 * np.stack(
        [_noise(rng, (size, size), 28) for _ in range(2)]
    )
    nearest = np.full((size, size), 99, np.float32)
    for (top, left), radius in zip(rng.choice(places, len(radii)).tolist(), radii.tolist(), strict=True):
        nearest = np.minimum(nearest, np.hypot(y - top, x - left) / (radius * size))
    return nearest


def _paint_early_blight(
    rng: np.random.Generator, blade: np.ndarray, places: np.ndarray, count: int | None
) -> np.ndarray:
    """Paint dark spots with rings like a target's, in yellowing tissue."""
    radii = rng.uniform(0.018, 0.05, rng.integers(4, 11) if count is None else count)
    distance = _distance(rng, len(blade), places, radii)
    _tint(
        blade,
        (172, 158, 40),
        0.85 * np.exp(-((distance / 2.1) ** 2)) * (1.2 + 0.3 * _noise(rng, blade.shape, 14)),
    )
    _tint(blade, (54, 41, 30), (1.08 - distance) / 0.16)
    _tint(blade, (112, 92, 72), (0.4 + 0.3 * np.cos(17 * distance)) * ((0.88 - distance) / 0.2).clip(0, 1))
    return distance < 1


def _paint_late_blight(
    rng: np.random.Generator, blade: np.ndarray, places: np.ndarray, count: int | None
) -> np.ndarray:
    """Paint large olive-brown patches that spread from the margin, with a pale, water-soaked border."""
    radii = rng.uniform(0.1, 0.17, rng.integers(1, 3) if count is None else count)
    distance = _distance(rng, len(blade), places, radii) * (1 + 0.12 * _noise(rng, blade.shape, 9))
    _tint(blade, (138, 156, 110), 0.7 * ((1.35 - distance) / 0.3).clip(0, 1))
    _tint(blade, (88, 80, 56), 0.92 * ((1.08 - distance) / 0.16).clip(0, 1))
    dried = 0.35 + 0.2 * _noise(rng, blade.shape, 18) + 0.1 * _noise(rng, blade.shape, 60)
    _tint(blade, (134, 114, 90), dried * ((0.85 - distance) / 0.3).clip(0, 1))
    return distance < 1
