"""How much detail a photo really holds, so that enlarging it doesn't change the scale it is seen at."""

import cv2
import numpy as np

CLEARLY_MORE = 1.7  # the estimate can be this much too high for an enlarged photo
_LINES = 32  # rows, and as many columns
_HELD_SHARE = 0.9  # of the edges' energy
_SHARP_REACH = 0.7  # an ordinary sharp photo holds that share below this part of its highest frequency
_NOISE_VARIANCE = 1.0  # of rounding and compression, in grey levels squared


def detail_zoom(photo: np.ndarray) -> float:
    """The zoom, 1 at most, down to which the photo can be reduced with little loss."""
    green = photo[..., 1]
    return max(_reach(plane[:: max(1, len(plane) // _LINES)]) for plane in (green, green.T))


def _reach(lines: np.ndarray) -> float:
    length = lines.shape[1]
    if length < _LINES:
        return 1.0
    steps = np.diff(lines.astype(np.float32))
    padded = cv2.getOptimalDFTSize(length)
    power = np.square(np.abs(np.fft.rfft(steps, padded))).mean(0) / length
    noise = _NOISE_VARIANCE * 4 * np.sin(np.linspace(0, np.pi / 2, len(power))) ** 2
    held = np.cumsum(np.maximum(power - noise, 0))
    if not held[-1]:
        return 1.0
    return min(1.0, float(np.searchsorted(held, _HELD_SHARE * held[-1]) + 1) / len(held) / _SHARP_REACH)
