"""Real leaves in other colours: symptoms whose extent is known exactly, and healthy look-alikes."""

import colorsys

import cv2
import numpy as np
from labelled import HEALTHY, LESION, on_leaf

from leafgauge.methods.augment import log_uniform

# Each colour has a range of hue in degrees, of saturation and of value.
COLOURS = {
    "yellow": ((42, 55), (0.55, 0.95), (0.6, 0.95)),
    "tan": ((28, 46), (0.22, 0.55), (0.55, 0.88)),
    "straw": ((40, 50), (0.25, 0.5), (0.65, 0.9)),
    "brown": ((10, 36), (0.4, 0.75), (0.25, 0.6)),
    "olive": ((38, 50), (0.35, 0.7), (0.28, 0.5)),
    "black": ((0, 32), (0.25, 0.6), (0.1, 0.25)),
    "rust": ((16, 38), (0.7, 0.95), (0.5, 0.92)),
    "purple": ((-25, 10), (0.25, 0.6), (0.25, 0.55)),
    "white": ((0, 60), (0.02, 0.12), (0.6, 0.85)),
}
DEAD = ("tan", "tan", "brown", "brown", "olive", "black")


def colour(rng, *names):
    hue, *rest = (rng.uniform(*span) for span in COLOURS[names[rng.integers(len(names))]])
    return 255 * np.array(colorsys.hsv_to_rgb(hue % 360 / 360, *rest), np.float32)


def noise(rng, side, cell_px, stretch=1.0):
    """Return smooth noise with a spread of about 1, drawn out horizontally by `stretch`."""
    grid = [int(np.clip(side / cell, 2, side)) for cell in (cell_px, cell_px * stretch)]
    return cv2.resize(rng.standard_normal(grid, np.float32), (side, side), interpolation=cv2.INTER_CUBIC)


def blended(photo, other, share):
    return cv2.blendLinear(other, photo, share, 1 - share)


class Painter:
    """Paints symptoms on one square view, in which a long leaf lies horizontally."""

    def __init__(self, photo, class_map, width_px, rng):
        self.photo, self.class_map, self.width_px, self.rng = photo, class_map.copy(), width_px, rng
        self.leaf, self.side = on_leaf(class_map), len(photo)
        self.cover = cv2.dilate(self.leaf.view(np.uint8), np.ones((2, 2), np.uint8)).astype(np.float32)

    def tint(self, depth, rgb, softness, class_id=LESION):
        """Colour the leaf wherever `depth` is above 0. Veins and shading show through."""
        rng, green = self.rng, self.photo[..., 1].astype(np.float32) + 25
        shading = (green / cv2.mean(green, self.leaf.view(np.uint8))[0]) ** np.float32(rng.uniform(0.3, 1))
        shading *= 1 + np.float32(rng.uniform(0, 0.15)) * noise(rng, self.side, log_uniform(rng, 2, 20))
        tinted = cv2.convertScaleAbs(cv2.merge([shading * part for part in rgb]))
        share = np.clip(0.5 + depth / np.float32(softness), 0, 1) * self.cover
        self.photo = blended(self.photo, tinted, share)
        if class_id:
            self.class_map[(share > 0.5) & self.leaf] = class_id

    def above(self, field, share):
        """Return `field`, shifted so that `share` of the leaf lies above 0."""
        values = field[::3, ::3][self.leaf[::3, ::3]]
        return field - np.float32(np.quantile(values, 1 - share)) if values.size else field - 9

    def rough(self, cell_px, stretch=1.0):
        fine = noise(self.rng, self.side, cell_px / 3, stretch)
        return noise(self.rng, self.side, cell_px, stretch) + np.float32(self.rng.uniform(0.1, 0.6)) * fine

    def with_halo(self, depth, names, softness):
        if self.rng.random() < 0.45:
            self.tint(depth, colour(self.rng, "yellow"), softness * 2)
            depth = depth - np.float32(self.rng.uniform(0.1, 0.5))
        self.tint(depth, colour(self.rng, *names), softness)
        if self.rng.random() < 0.3:  # Give the lesions a centre of another colour.
            self.tint(depth - np.float32(0.45), colour(self.rng, "white", *DEAD), softness)

    def mottle(self):
        field = self.rough(self.width_px * log_uniform(self.rng, 0.03, 0.25), self.rng.choice([1, 1, 4]))
        field = self.above(field + noise(self.rng, self.side, self.width_px), self.rng.uniform(0.05, 0.9))
        self.tint(field, colour(self.rng, "yellow", "yellow", "tan"), self.rng.uniform(0.5, 2))

    def spots(self):
        field = self.rough(self.width_px * log_uniform(self.rng, 0.06, 0.5), self.rng.choice([1, 1, 2, 4]))
        field = self.above(field, log_uniform(self.rng, 0.01, 0.45))
        self.with_halo(field, (*DEAD, "purple"), self.rng.uniform(0.1, 0.5))

    def specks(self):
        rng = self.rng
        field = noise(rng, self.side, log_uniform(rng, 3, 9), rng.choice([1, 1.5, 2.5]))
        field += np.float32(rng.uniform(0, 0.7)) * noise(rng, self.side, self.width_px / 2)
        rgb = colour(rng, "rust", "rust", "brown", "black", "tan", "white", "yellow")
        self.tint(self.above(field, log_uniform(rng, 0.008, 0.45)), rgb, rng.uniform(0.3, 0.9))

    def stripes(self):
        field = self.rough(max(4, self.width_px * log_uniform(self.rng, 0.03, 0.15)), self.rng.uniform(8, 30))
        field = self.above(field, log_uniform(self.rng, 0.04, 0.5))
        self.tint(field, colour(self.rng, "rust", "yellow", "tan", "brown"), self.rng.uniform(0.2, 0.8))

    def dieback(self):
        """Paint dead tissue from a tip or a margin inwards."""
        rng, steps = self.rng, np.linspace(-3, 3, self.side, dtype=np.float32)
        if rng.random() < 0.5:
            field = steps * np.float32(rng.normal()) + steps[:, None] * np.float32(rng.normal(0, 0.5))
        else:
            rim_yx = np.argwhere(self.leaf[::4, ::4] != np.roll(self.leaf[::4, ::4], 1, 0))
            y, x = steps[4 * rim_yx[rng.integers(len(rim_yx))]] if len(rim_yx) else (0, 0)
            field = -2 * np.hypot(steps - x, steps[:, None] - y)
        field = field + np.float32(rng.uniform(0, 0.4)) * self.rough(self.width_px / 3)
        self.with_halo(self.above(field, rng.uniform(0.04, 0.7)), DEAD, log_uniform(rng, 0.04, 0.5))

    def whole(self):
        names = "yellow", "yellow", "tan", "tan", "tan", "straw", "straw", "brown", "olive"
        self.tint(self.cover, colour(self.rng, *names), 1)
        if self.rng.random() < 0.5:
            self.tint(self.rough(self.width_px / 3), colour(self.rng, *names), 3)

    def other_green(self):
        """Change the leaf's green, from nearly black, as on a light box, to a seedling's light green."""
        rng, healthy = self.rng, self.class_map == HEALTHY
        if healthy.any():
            hsv = rng.uniform(72, 135) / 360, rng.uniform(0.22, 0.9), 0.08 + 0.7 * rng.random()
            wanted, own = (
                255 * np.array(colorsys.hsv_to_rgb(*hsv)),
                cv2.mean(self.photo, healthy.view(np.uint8)),
            )
            gains = np.clip(wanted / np.maximum(own[:3], 8), 0, 3)
            share = self.cover * (1 - cv2.blur(np.float32(self.class_map == LESION), (5, 5)))
            self.photo = blended(self.photo, cv2.transform(self.photo, np.diag(gains)), np.clip(share, 0, 1))

    def without_veins(self):
        blurred = cv2.blur(self.photo * self.leaf[..., None], (31, 31)).astype(np.float32)
        flat = cv2.convertScaleAbs(blurred / (cv2.blur(np.float32(self.leaf), (31, 31))[..., None] + 1e-3))
        self.photo = blended(self.photo, flat, np.float32(self.class_map == HEALTHY))

    def glare(self):
        """Paint glare, or the silvery patches of a variegated leaf. Both stay a little green."""
        rng = self.rng
        field = self.above(self.rough(self.width_px * rng.uniform(0.2, 0.8)), rng.uniform(0.05, 0.4))
        share = np.clip(0.5 + field / np.float32(log_uniform(rng, 0.5, 3)), 0, 1) * (
            self.class_map == HEALTHY
        )
        lighter = cv2.add(self.photo, tuple(rng.uniform(35, 100) * np.array([0.95, 1, 1.05, 0])))
        self.photo = blended(self.photo, lighter, share)


SYMPTOMS = {"mottle": 3, "spots": 3, "specks": 4, "stripes": 1.5, "dieback": 4, "whole": 3.5}


def painted(photo, class_map, width_px, rng, symptoms):
    if on_leaf(class_map).sum() < 50:
        return photo, class_map
    painter = Painter(photo, class_map, width_px, rng)
    for share, change in ((0.3, painter.other_green), (0.06, painter.without_veins), (0.1, painter.glare)):
        if rng.random() < share:
            change()
    chances = np.array(list(SYMPTOMS.values()))
    for name in rng.choice(list(SYMPTOMS), symptoms, p=chances / chances.sum()):
        getattr(painter, name)()
    return painter.photo, painter.class_map
