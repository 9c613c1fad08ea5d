"""Random changes of view and light, shared by every method. OpenCV keeps them near a millisecond."""

import cv2
import numpy as np

from leafgauge.labels.sample import Sample

_LUMA = np.array([0.299, 0.587, 0.114])


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def warped(
    sample: Sample,
    size_wh: tuple[int, int],
    linear: np.ndarray,
    source_xy: np.ndarray,
    target_xy: np.ndarray,
    fill_rgb: tuple[float, ...] | None = None,
) -> Sample:
    """Apply the 2 x 2 map `linear`, so that the point `source_xy` lands on `target_xy` of a new canvas.

    What lies outside the photo becomes background, in `fill_rgb` or the colour of the photo's edge.
    """
    matrix = np.column_stack([linear, target_xy - linear @ source_xy])
    photo = sample.photo
    zoom = np.sqrt(abs(np.linalg.det(linear)))
    if zoom < 0.7:  # warpAffine samples without averaging, unlike the reduction that measuring uses.
        photo = cv2.GaussianBlur(photo, (0, 0), 0.35 / zoom)
    if fill_rgb is None:
        # Only background pixels count, so that a leaf that crosses the edge doesn't colour the fill.
        ground = _rim(photo)[_rim(sample.class_map) == 0]
        fill_rgb = tuple(np.median(ground, axis=0).tolist()) if len(ground) else (128, 128, 128)

    photo = cv2.warpAffine(photo, matrix, size_wh, flags=cv2.INTER_LINEAR, borderValue=fill_rgb)
    if sample.instance_ids is None:
        return Sample(photo, cv2.warpAffine(sample.class_map, matrix, size_wh, flags=cv2.INTER_NEAREST))
    # The planes are warped together, since OpenCV may round differently for each type and channel count.
    planes = np.dstack([sample.class_map, sample.instance_ids])
    planes = cv2.warpAffine(planes, matrix, size_wh, flags=cv2.INTER_NEAREST)
    return Sample(photo, planes[..., 0].astype(np.uint8), np.ascontiguousarray(planes[..., 1:]))


def _rim(image: np.ndarray) -> np.ndarray:
    return np.concatenate([image[0, ::8], image[-1, ::8], image[::8, 0], image[::8, -1]])


def random_linear(rng: np.random.Generator, zoom: float, *, any_angle: bool) -> np.ndarray:
    """Draw a 2 x 2 map that zooms, mirrors half of the time, and turns by any angle or by quarter turns."""
    angle = rng.uniform(0, 2 * np.pi) if any_angle else rng.integers(4) * np.pi / 2
    cos, sin = np.cos(angle), np.sin(angle)
    return zoom * np.array([[cos, -sin], [sin, cos]]) @ np.diag([rng.choice([-1, 1]), 1])


def random_view(
    sample: Sample, side: int, rng: np.random.Generator, zoom: float, near_xy: np.ndarray | None = None
) -> Sample:
    """Cut a turned and mirrored square from anywhere that the photo fills it, or around `near_xy`."""
    linear = random_linear(rng, zoom, any_angle=rng.random() < 0.5)
    photo_wh = np.array(sample.photo.shape[1::-1])
    slack = np.maximum((photo_wh - side / zoom) / 2, 0.05 * photo_wh)
    shift = rng.uniform(-slack, slack)
    if near_xy is not None:
        shift = np.clip(near_xy - photo_wh / 2 + rng.uniform(-0.3, 0.3, 2) * side / zoom, -slack, slack)
    return warped(sample, (side, side), linear, (photo_wh - 1) / 2 + shift, np.full(2, (side - 1) / 2))


def recast(photo: np.ndarray, rng: np.random.Generator, spread: float) -> np.ndarray:
    """Warm or cool the light: red changes by up to `spread`, and blue about as much the other way."""
    warmth = rng.choice([-spread, spread]) * rng.uniform(0.3, 1)
    return cv2.transform(photo, np.diag([1 + warmth, 1, 1 - warmth * rng.uniform(0.7, 1.3)]))


def relit(photo: np.ndarray, rng: np.random.Generator, strength: float = 1.0) -> np.ndarray:
    """Vary the exposure, white balance, contrast, saturation and sharpness.

    Hue is not shifted, since it is the symptom.
    """

    def factor(spread: float, count: int = 1) -> np.ndarray:
        return np.exp(rng.uniform(-spread, spread, count) * strength)

    saturation, contrast, gains = factor(0.3), factor(0.2), factor(0.3) * factor(0.08, 3)
    mix = contrast * gains[:, None] * (saturation * np.eye(3) + (1 - saturation) * _LUMA)
    photo = cv2.transform(photo, np.column_stack([mix, 115 * (1 - contrast) * gains]))
    chance = rng.random() / strength
    if chance < 0.15:
        return cv2.GaussianBlur(photo, (0, 0), rng.uniform(0.4, 1.1))
    if chance < 0.3:
        amount = rng.uniform(0.2, 0.8)
        return cv2.addWeighted(photo, 1 + amount, cv2.GaussianBlur(photo, (0, 0), 1.0), -amount, 0)
    if chance < 0.42:  # Messengers and editors compress photos again.
        saved = cv2.imencode(".jpg", photo, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 90))])[1]
        return np.asarray(cv2.imdecode(saved, cv2.IMREAD_COLOR))
    if chance < 0.47:
        step = int(rng.integers(6, 16))
        return cv2.LUT(photo, np.minimum(255, np.arange(256) // step * step + step // 2).astype(np.uint8))
    return photo
