"""How much detail a photo really holds, so that enlarging it doesn't change the scale it is seen at."""

import cv2
import numpy as np

_LINES = 32  # This many rows, and as many columns, are sampled.
_HELD_SHARE = 0.9  # The detail ends at the frequency below which this share of the edges' energy lies.
_SHARP_REACH = 0.7  # In an ordinary sharp photo, that is this share of the highest frequency.
# Noise lies between that of rounding and that of a small sensor, in grey levels squared.
_NOISE_VARIANCES = (1.0, 16.0)


def detail_zoom(photo: np.ndarray) -> float:
    """Return the zoom, 1 at most, down to which the photo can be reduced with little loss."""
    green = photo[..., 1]
    # An odd step meets every line of a JPEG block equally often.
    return max(_reach(plane[:: len(plane) // _LINES | 1]) for plane in (green, green.T))


def _reach(lines: np.ndarray) -> float:
    length = lines.shape[1]
    if length < _LINES:
        return 1.0
    steps = np.diff(lines.astype(np.float32))
    padded = cv2.getOptimalDFTSize(length)
    power = np.square(np.abs(np.fft.rfft(steps, padded))).mean(0) / length
    # The median removes the peaks that the edges of JPEG blocks make at a few frequencies.
    power = cv2.medianBlur(power.astype(np.float32)[None], 5)[0]
    white = 4 * np.sin(np.linspace(0, np.pi / 2, len(power))) ** 2
    noise_variance = np.clip(1.3 * np.median(power[-len(power) // 6 :]) / 4, *_NOISE_VARIANCES)
    smooth = cv2.blur((power - noise_variance * white)[None], (1 + len(power) // 64, 1))[0]
    held = np.cumsum(np.maximum(smooth, 0))
    if not held[-1]:
        return 1.0
    return min(1.0, float(np.searchsorted(held, _HELD_SHARE * held[-1]) + 1) / len(held) / _SHARP_REACH)
