"""What has the colour of rust in a field photo and is none: hands, soil, straw and the sun's flare."""

import cv2
import numpy as np
from cereals import colour, smooth_noise, tinted
from held_out import is_held_out
from PIL import Image

from leafgauge.measuring.regions import find_regions
from leafgauge.methods.augment import log_uniform
from leafgauge.photos.decode import read_photo

# These are indices into the sorted training photos, picked from contact sheets.
HANDS = {
    "field": (38, 60, 75, 102, 169, 188, 192, 198, 209, 210, 211, 234, 250, 261, 262, 268, 295),
    "leaflets": (35, 37, 69, 70, 72, 184, 185),
}
SOIL = {
    "field": (8, 9, 10, 15, 41, 51, 126, 185, 246),
    "leaflets": (*range(6, 14), *range(21, 32), 41, 46, 57, 65, 66, 105, 107, 108, 110, 112, 131, 175),
}
# A brown patch that covers less of the photo than this may be a lesion that nobody marked.
MIN_PIECE_SHARE = 0.012


def picked(data, places, split="train"):
    """Yield photos with their marked lesions painted over, since other diseases are no fair negatives."""
    for name, numbers in places.items():
        paths = sorted((data / name / split / "images").iterdir())
        for path in (paths[number] for number in numbers):
            photo = read_photo(path).copy()
            if name == "field":
                lesion = np.array(Image.open(path.parents[1] / "masks" / f"{path.stem}.png")) > 0
                green = np.median(photo[(photo[..., 1] > photo[..., 0]) & ~lesion], axis=0)
                covered = cv2.dilate(np.uint8(lesion), np.ones((9, 9), np.uint8))
                photo = np.uint8(tinted(photo, covered, green, 2))
            yield photo


def warm_pieces(photos):
    """Yield the large patches with the colour of skin or soil, each with its mask."""
    for photo in photos:
        warm = cv2.cvtColor(cv2.GaussianBlur(photo, (0, 0), 2), cv2.COLOR_RGB2Lab)[..., 1] > 130
        warm = cv2.morphologyEx(np.uint8(warm), cv2.MORPH_OPEN, np.ones((7, 7), np.uint8))
        for region in find_regions(warm):
            if (cover := region.mask() > 0).sum() >= MIN_PIECE_SHARE * warm.size:
                yield region.crop(photo), cover


def leafless_scenes(data):
    paths = sorted((data / "unlabelled/no_leaf").iterdir())
    return [read_photo(path) for path in paths if not is_held_out(path)]


def plain_backdrop(rng, side):
    light = 1 + rng.uniform(0, 0.12) * smooth_noise(rng, (side, side), (side / 3, side / 3))
    light += rng.uniform(0, 0.04) * smooth_noise(rng, (side, side), (2, 2))
    hues = (5, 55) if rng.random() < 0.5 else (0, 360)
    return as_bytes(light[..., None] * colour(rng, hues, (0, 0.9), (0.15, 1)))


def skin_colour(rng):
    return colour(rng, (5, 30), (0.2, 0.65), (0.35, 1))


def in_other_skin(photo, cover, rng):
    """Recolour a hand. Those photographed are nearly all pale, and darker skin is closer to rust's colour."""
    mean = photo[cover].mean(0)
    return as_bytes((mean + rng.uniform(1, 1.6) * (photo - mean)) * skin_colour(rng) / mean)


def drawn_hand(rng, width=96):
    """Draw one to four fingers side by side, with creases and nails. Return the pixels and their mask."""
    length = 5 * width
    size = (width, length)
    skin = skin_colour(rng)
    along, across = np.arange(length) / width, np.linspace(-1, 1, width)[:, None]
    fingers, masks = [], []
    for _ in range(rng.integers(1, 5)):
        tip = rng.uniform(3.5, 4.4)
        outward = np.hypot(across, 2 * np.maximum(0, along - tip))
        light = 1 - rng.uniform(0.15, 0.5) * np.minimum(1, outward) ** 3 + rng.uniform(-0.15, 0.15) * across
        for joint in (tip - 0.8, tip - 2, tip - 3.2):
            creases = np.maximum(0, smooth_noise(rng, size, (width / 2, 2)))
            light -= rng.uniform(0, 0.25) * creases * np.exp(-(((along - joint) / 0.2) ** 2))
        light += 0.04 * smooth_noise(rng, size, (20, 20)) + rng.uniform(0, 0.04) * rng.normal(size=size)
        # These are wrinkles.
        light += rng.uniform(0, 0.05) * smooth_noise(rng, size, (log_uniform(rng, 2, 12), 3))
        pixels = light[..., None] * skin
        pixels[..., 0] *= 1 + 0.04 * smooth_noise(rng, size, (30, 30))
        if rng.random() < 0.5:
            nail = np.hypot(across / 0.62, (along - tip) / 0.4) < 1
            pixels = tinted(pixels, nail, colour(rng, (0, 25), (0.1, 0.4), (0.6, 1)), 1)
        fingers.append(pixels)
        masks.append(outward < 1)
    return as_bytes(np.vstack(fingers)), np.vstack(masks)


def drawn_straw(rng, side=256):
    """Draw dry stalks that lie across each other. Return the pixels and their mask."""
    dry = colour(rng, (18, 48), (0.15, 0.65), (0.5, 1))
    pixels, cover = np.full((side, side, 3), 0.6 * dry, np.float32), np.zeros((side, side), np.uint8)
    count = round(log_uniform(rng, 1, 120))
    usual_width = log_uniform(rng, 2, 4 + 30 / count**0.5)
    for _ in range(count):
        start, end = rng.integers(16, side - 16, (2, 2))
        width, tint = max(1, round(usual_width * rng.uniform(0.5, 1.3))), dry * rng.uniform(0.6, 1.15)
        cv2.line(cover, start.tolist(), end.tolist(), 1, width + 1)
        cv2.line(pixels, start.tolist(), end.tolist(), (0.7 * tint).tolist(), width + 1)
        for shift in rng.uniform(-0.25, 0.25, (4, 2)) * width:
            ends = (np.int32(point + shift).tolist() for point in (start, end))
            cv2.line(pixels, *ends, (tint * rng.uniform(0.85, 1.1)).tolist(), max(1, width // 3))
    pixels *= (
        1 + rng.uniform(0, 0.1) * smooth_noise(rng, cover.shape, (log_uniform(rng, 2, 20),) * 2)[..., None]
    )
    return as_bytes(cv2.GaussianBlur(pixels, (0, 0), 0.6)), cover > 0


def flared(photo, rng, strength=1.0):
    """Add lens flare from a sun in or near the frame: a veil, rays and coloured ghosts."""
    size = photo.shape[:2]
    y, x = np.indices(size, np.float32) / max(size)
    sun_x, sun_y = rng.uniform(-0.5, 1.5, 2).tolist()
    glow = rng.uniform(0.1, 0.7) * np.exp(-np.hypot(x - sun_x, y - sun_y) / log_uniform(rng, 0.4, 3))
    if rng.random() < 0.5:
        angles = np.linspace(-np.pi, np.pi, round(log_uniform(rng, 30, 400)))
        rays = np.interp(np.arctan2(y - sun_y, x - sun_x), angles, rng.uniform(-1, 1, len(angles)))
        glow *= 1 + rng.uniform(0.1, 0.7) * rays
    light = glow[..., None] * colour(rng, (335, 360) if rng.random() < 0.2 else (5, 50), (0.1, 0.8), (1, 1))
    for _ in range(rng.integers(0, 4)):
        ghost = np.zeros(size, np.uint8)
        radius = log_uniform(rng, 0.02, 0.3) * max(size)
        axes = int(radius * rng.choice([1, rng.uniform(1, 8)])), int(radius)
        cv2.ellipse(ghost, rng.integers(0, size[::-1]).tolist(), axes, rng.uniform(0, 180), 0, 360, 255, -1)
        ghost = cv2.blur(ghost, (1 + int(radius * rng.uniform(0.1, 1.5)),) * 2)
        light += ghost[..., None] / 255 * colour(rng, (0, 42), (0.5, 1), (0.15, 0.65))
    return as_bytes(photo + (1 - photo / 255) * strength * np.minimum(light, 220))


def as_bytes(pixels):
    return np.clip(pixels, 0, 255).astype(np.uint8)
