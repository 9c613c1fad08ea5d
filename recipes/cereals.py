"""Drawn wheat leaves with exactly known rust, of which no labelled set has any."""

import colorsys

import cv2
import numpy as np

from leafgauge.labels.sample import Sample


def colour(rng, hue_deg, saturation, value):
    hue, *rest = (rng.uniform(*span) for span in (hue_deg, saturation, value))
    return 255 * np.array(colorsys.hsv_to_rgb(hue / 360, *rest))


def smooth_noise(rng, shape, cell_hw):
    grid = [max(2, round(side / cell)) for side, cell in zip(shape, cell_hw, strict=True)]
    return cv2.resize(rng.standard_normal(grid, np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)


def blade(rng, width, length):
    """Draw a healthy leaf that lies horizontally. Return its float pixels and its mask."""
    along, across = np.linspace(0, 1, length), np.abs(np.linspace(-1, 1, width))[:, None]
    profile = np.minimum(1, (1 - along) / rng.uniform(0.1, 0.6)) ** 0.6
    size, roughness = (width, length), rng.choice([0, 0.5, 1, 1.5])
    light = 1 + 0.06 * roughness * smooth_noise(rng, size, (width, width))
    light += 0.035 * roughness * smooth_noise(rng, size, (max(1.5, width / 40), 3 * width))
    light += rng.choice([0, 0, -0.15, 0.2]) * np.exp(-((across / rng.uniform(0.02, 0.06)) ** 2))
    green = colour(rng, (75, 140), (0.25, 0.8), (0.3, 0.75))
    return light[..., None] * green.astype(np.float32), across <= profile


def spots(rng, size, diameter, cover, stretch):
    """Return a mask of random ellipses, which mostly keep clear of each other."""
    marked = np.zeros(size, np.uint8)
    count = min(1500, 1 + int(cover * marked.size / (0.8 * stretch * diameter**2)))
    variety, reach = rng.choice([0, 0.2, 0.5]), int(0.8 * diameter * stretch)
    for y, x in rng.integers(0, size, (count, 2)).tolist():
        if (
            not marked[max(0, y - reach) : y + reach, max(0, x - reach) : x + reach].any()
            or rng.random() < 0.15
        ):
            # This is in sixteenths of a pixel.
            radius = 8 * diameter * np.exp(rng.uniform(-variety, variety))
            cv2.ellipse(
                marked, (16 * x, 16 * y), (int(radius * stretch), int(radius)), 0, 0, 360, (1,), -1, 8, 4
            )
    return marked > 0


def tinted(pixels, marked, tint, softness=0.0):
    cover = marked.astype(np.float32)
    cover = (cv2.GaussianBlur(cover, (0, 0), softness) if softness else cover)[..., None]
    return pixels * (1 - cover) + cover * tint


def rusted_leaf(rng, width, length, class_id):
    """Draw a leaf that is healthy (0), has stripe rust (1) or leaf rust (2). Return it and its mask."""
    pixels, leaf = blade(rng, width, length)
    size, region = leaf.shape, np.zeros(leaf.shape, bool)
    if class_id:
        cell = (width / rng.uniform(1, 3), length / rng.uniform(1, 4))
        region = smooth_noise(rng, size, cell) > rng.uniform(-1.8, 0.4)
        pitch = max(2.0, width / rng.uniform(9, 24))
        if class_id == 1:  # Stripe rust has its pustules in rows between the veins.
            rows = np.sin(2 * np.pi * np.arange(width) / pitch)[:, None] + smooth_noise(
                rng, size, (pitch, 12 * pitch)
            )
            marked = rows + 0.8 * smooth_noise(rng, size, (pitch / 2, pitch * 0.7)) > rng.uniform(-0.7, 0.7)
            tint = colour(rng, (30, 52), (0.55, 1), (0.7, 1))
        else:
            marked = spots(rng, size, 0.6 * pitch, rng.uniform(0.15, 0.6), 1.4)
            tint = colour(rng, (16, 30), (0.65, 0.95), (0.5, 0.85))
        pixels = tinted(
            pixels, region * rng.uniform(0, 0.5), colour(rng, (50, 70), (0.3, 0.7), (0.6, 0.8)), 2
        )
        mottle = 1 + 0.08 * smooth_noise(rng, size, (pitch / 2, pitch / 2))[..., None]
        pixels = tinted(pixels, marked & region, tint * mottle, pitch / rng.uniform(4, 12))
    elif rng.random() < 0.35:  # The leaf is dry or yellows evenly, which is not rust.
        pixels *= colour(rng, (35, 65), (0.2, 0.6), (0.5, 0.9)).astype(np.float32) / pixels.mean((0, 1))
    return Sample(
        np.clip(pixels, 0, 255).astype(np.uint8), (class_id * (leaf & region)).astype(np.uint8)
    ), leaf
