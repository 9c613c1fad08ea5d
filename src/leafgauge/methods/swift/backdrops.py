"""Made-up backgrounds, so that a model trained on one table finds leaves on any other."""

import colorsys
from collections.abc import Sequence

import cv2
import numpy as np

_METALS = ((185, 165, 70), (205, 170, 75), (160, 140, 60), (180, 110, 60), (175, 175, 180))


def _earthy(rng: np.random.Generator, darkest: float, lightest: float) -> np.ndarray:
    warmth = rng.uniform(0.08, 0.36)
    return rng.uniform(darkest, lightest) * np.array([1, 1 - warmth, 1 - warmth * rng.uniform(1.2, 1.9)])


def _colour(rng: np.random.Generator) -> np.ndarray:
    kind = rng.random()
    if kind < 0.3:  # This is paper, or a scanner's lid.
        return rng.uniform(215, 275) + rng.uniform(-6, 6, 3)
    if kind < 0.45:  # This is black cloth, or an open scanner.
        return rng.uniform(-15, 45) + rng.uniform(-4, 4, 3)
    if kind < 0.6:
        return rng.uniform(50, 215) + rng.uniform(-15, 15, 3)
    if kind < 0.74:  # This is soil, wood or card.
        return _earthy(rng, 50, 190)
    if kind < 0.86:  # This is blue card, on which leaves stand out best.
        return rng.uniform(120, 255) * np.array([rng.uniform(0, 0.4), rng.uniform(0, 0.75), 1])
    return rng.uniform(0, 255, 3)


def _add_coin(
    backdrop: np.ndarray,
    centre_xy: tuple[int, int],
    radius: int,
    colour: list[float],
    rng: np.random.Generator,
) -> None:
    metal = np.array([*_METALS, colour][rng.integers(len(_METALS) + 1)]) * rng.uniform(0.75, 1.15, 3).mean()
    for share, shade in ((1.0, rng.choice([1, 0.7])), (0.88, 1.0)):
        cv2.circle(backdrop, centre_xy, int(share * radius), (shade * metal).tolist(), -1, cv2.LINE_AA)
    if rng.random() < 0.5:
        corner = centre_xy[0] - radius // 3, centre_xy[1] + radius // 3
        cv2.putText(
            backdrop,
            str(rng.integers(10)),
            corner,
            cv2.FONT_HERSHEY_SIMPLEX,
            radius / 30,
            (0.6 * metal).tolist(),
            2,
        )


def _add_colour_card(backdrop: np.ndarray, x: int, y: int, rng: np.random.Generator) -> None:
    pitch = int(len(backdrop) * rng.uniform(0.05, 0.4))
    x, y, gap = x - 3 * pitch, y - 2 * pitch, 1 + int(pitch * rng.uniform(0.04, 0.2))
    frame = [float(rng.choice([15, 35, 240]))] * 3
    cv2.rectangle(backdrop, (x, y), (x + 6 * pitch + gap, y + 4 * pitch + gap), frame, -1)
    for row, column in np.ndindex(4, 6):
        left, top = x + column * pitch, y + row * pitch
        cv2.rectangle(backdrop, (left + gap, top + gap), (left + pitch, top + pitch), _ink(rng), -1)


def _ink(rng: np.random.Generator) -> list[float]:
    """Draw a printed colour. It is often green or yellow, since those could pass for a leaf."""
    hue = rng.uniform(0.12, 0.42) if rng.random() < 0.45 else rng.random()
    return [255 * part for part in colorsys.hsv_to_rgb(hue, rng.uniform(0.3, 1), rng.uniform(0.35, 1))]


def _add_dirt(backdrop: np.ndarray, rng: np.random.Generator) -> None:
    """Scatter crumbs of soil and loose spores."""
    side = len(backdrop)
    centre, largest = rng.uniform(0, side, 2), rng.choice([1.5, 3, 6, 20])
    for x, y in rng.normal(centre, side * rng.uniform(0.1, 0.5), (rng.integers(3, 400 // largest), 2)):
        corners = rng.normal((x, y), largest * rng.random() ** 2, (6, 2))
        outline = cv2.convexHull(corners.round().astype(np.int32))
        cv2.fillPoly(backdrop, [outline], _earthy(rng, 20, 200).tolist(), cv2.LINE_AA)


def _add_table_edge(backdrop: np.ndarray, rng: np.random.Generator) -> None:
    """Paint a strip of the table that shows beyond the paper."""
    view = np.rot90(backdrop, int(rng.integers(4)))
    side = len(view)
    depths = side * (rng.uniform(0.02, 0.45) + np.linspace(0, rng.normal(0, 0.1), side))
    colour = _colour(rng) if rng.random() < 0.4 else _earthy(rng, 5, 110)
    view[np.arange(side)[:, None] < depths] = np.clip(colour, 0, 255)


def _add_gleam(backdrop: np.ndarray, rng: np.random.Generator) -> None:
    """Paint a lamp's reflection or a stain, which has a dead leaf's colours but no edge."""
    side, cover = len(backdrop), np.zeros((32, 32), np.float32)
    centre, axes = rng.integers(4, 28, 2).tolist(), rng.integers((2, 1), (10, 4)).tolist()
    cv2.ellipse(cover, centre, axes, rng.uniform(0, 180), 0, 360, (1,), -1)
    cover = cv2.resize(cv2.GaussianBlur(cover, (0, 0), rng.uniform(0.7, 2)), (side, side)).astype(np.float32)
    colour = np.full_like(backdrop, np.clip(_earthy(rng, 70, 290), 0, 255))
    backdrop[:] = cv2.blendLinear(colour, backdrop, cover, 1 - cover)


def _add_clutter(backdrop: np.ndarray, rng: np.random.Generator) -> None:
    """Paint labels, rulers, coins, stickers and colour cards."""
    side = backdrop.shape[0]
    for _ in range(rng.integers(1, 5)):
        (x, y), (width, height) = rng.integers(0, side, 2).tolist(), rng.integers(4, side // 2, 2).tolist()
        colour = _colour(rng).tolist()
        shape = rng.integers(7)
        if shape == 0:
            cv2.rectangle(backdrop, (x, y), (x + width, y + height), colour, -1)
        elif shape == 1:
            _add_coin(backdrop, (x, y), width * 2 // 3, colour, rng)
        elif shape == 2:
            ruler = (
                backdrop[y : y + 4 + height // 3]
                if rng.random() < 0.5
                else backdrop.swapaxes(0, 1)[y : y + 4 + height // 3]
            )
            ruler[:] = np.clip(
                colour if rng.random() < 0.6 else rng.uniform((200, 170, 0), (255, 230, 120)), 0, 255
            )
            ruler[: len(ruler) // 3, :: rng.integers(3, 12)] = rng.integers(60)
        elif shape == 3:
            ink = _ink(rng) if rng.random() < 0.6 else _earthy(rng, 10, 70).tolist()
            cv2.circle(backdrop, (x, y), width, ink, -1, cv2.LINE_AA)
        elif shape == 4:
            size = 1.5 * width, 1.5 * width * rng.uniform(0.35, 1)
            corners = cv2.boxPoints(((x, y), size, rng.choice([0, rng.uniform(0, 180)])))
            cv2.fillPoly(backdrop, [corners.round().astype(np.int32)], _ink(rng), cv2.LINE_AA)
        elif shape == 5:
            _add_colour_card(backdrop, x, y, rng)
        else:
            text = str(rng.integers(10**5))
            cv2.putText(backdrop, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(0.4, 1.2), colour, 2)


def _add_hand(backdrop: np.ndarray, rng: np.random.Generator) -> None:
    side, angle, skin = len(backdrop), rng.uniform(0, 2 * np.pi), _earthy(rng, 110, 250)
    along, across = np.array([np.cos(angle), np.sin(angle)]), np.array([-np.sin(angle), np.cos(angle)])
    palm, thickness = side * (rng.uniform(0.3, 0.7, 2) - 0.4 * along), side * rng.uniform(0.1, 0.25)
    hand = backdrop.copy()
    for finger in range(-2, 2):
        base = palm + finger * thickness * across
        tip = base + side * rng.uniform(0.5, 0.9) * (along + 0.08 * finger * across)
        for share in (1.0, 0.85, 0.55):  # A finger is lighter towards its middle.
            ends = (base - side * along).astype(int).tolist(), tip.astype(int).tolist()
            cv2.line(hand, *ends, (skin * (1.2 - 0.4 * share)).tolist(), max(1, int(thickness * share)))
    backdrop[:] = cv2.GaussianBlur(hand, (0, 0), 1 + thickness / 20)


def random_backdrop(side: int, rng: np.random.Generator, scenes: Sequence[np.ndarray]) -> np.ndarray:
    """Return a square without a leaf: a part of one of `scenes`, or a surface with uneven light and grain."""
    if scenes and rng.random() < 0.35:
        scene = scenes[int(rng.integers(len(scenes)))]
        y, x = (rng.uniform(0, 0.4) * np.array(scene.shape[:2])).astype(int)
        return cv2.flip(cv2.resize(scene[y:, x:], (side, side)), int(rng.integers(-1, 2)))
    light = _colour(rng) + rng.normal(0, rng.choice([0, 6, 18]), (3, 3, 1))
    backdrop = cv2.resize(np.clip(light, 0, 255).astype(np.uint8), (side, side))
    if rng.random() < 0.1:
        _add_hand(backdrop, rng)
    for _ in range(rng.choice([0, 0, 1, 2])):
        grain_side = max(2, side // rng.choice([1, 2, 6, 16]))
        grain = rng.integers(0, 256, (grain_side, grain_side, rng.choice([1, 1, 3])), np.uint8)
        grain = cv2.resize(np.ascontiguousarray(np.broadcast_to(grain, (*grain.shape[:2], 3))), (side, side))
        strength = rng.uniform(0.02, 0.3) if rng.random() < 0.9 else 1.0
        backdrop = cv2.addWeighted(backdrop, 1, grain, strength, -128 * strength)
    for share, add in ((0.1, _add_table_edge), (0.15, _add_dirt), (0.4, _add_clutter), (0.15, _add_gleam)):
        if rng.random() < share:
            add(backdrop, rng)
    # Some are blurred, as the backdrop is when a small leaf is enlarged.
    return cv2.GaussianBlur(backdrop, (0, 0), rng.uniform(1, 3)) if rng.random() < 0.15 else backdrop
