"""What is read from the photo's colours rather than from its class map."""

import colorsys

import cv2
import numpy as np

# This tests that the excess-green index (2G - R - B) / (R + G + B) is above 0.05, multiplied out. The last
# term keeps the noise of nearly black pixels from counting.
_EXCESS_GREEN = np.array([[-1.05, 1.95, -1.05, -4.0]])
# This tests for a hue below 177 degrees. Waxy wheat in a cold light reaches 175, and cyan is 180.
_SHORT_OF_CYAN = np.array([[0.05, 0.95, -1.0]])
_PLANT_SAMPLES = 500_000
# Yellowed tissue has a hue from 42 to 90 degrees (OpenCV halves it), and is saturated and bright. Dead tissue
# is redder (brown), paler (straw, grey) or darker.
_YELLOWED_HSV = (np.array([21, 97, 100]), np.array([45, 255, 255]))


def yellowed_px(pixels: np.ndarray, mask: np.ndarray) -> int:
    """Count a lesion's pixels that are yellow or yellowish green, and so still alive."""
    return cv2.countNonZero(cv2.inRange(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV), *_YELLOWED_HSV) & mask)


def mean_colour(pixels: np.ndarray, mask: np.ndarray) -> tuple[float, float, float, float | None]:
    """Return the mean red, green and blue from 0 to 255, and that colour's hue in degrees (None for grey)."""
    red, green, blue = cv2.mean(pixels, mask)[:3]
    hue, saturation, _ = colorsys.rgb_to_hsv(red, green, blue)
    return red, green, blue, 360 * hue if saturation else None


def is_green(pixels: np.ndarray) -> np.ndarray:
    """Mark the pixels that have a plant's colour. Yellow and light orange count, but cyan and blue don't."""
    return (cv2.transform(pixels, _EXCESS_GREEN) > 0) & (cv2.transform(pixels, _SHORT_OF_CYAN) > 0)


def plant_px(pixels: np.ndarray, class_map: np.ndarray, lesion_px: int) -> float:
    """Estimate the pixels that are green or lesion, for models that mark no leaves.

    Large photos are sampled.
    """
    # The step is odd, so that the samples don't line up with a JPEG's blocks.
    step = int((class_map.size / _PLANT_SAMPLES) ** 0.5) | 1
    size_wh = tuple(-(-side // step) for side in class_map.shape[::-1])
    sample, marked = (
        cv2.resize(image, size_wh, interpolation=cv2.INTER_NEAREST) for image in (pixels, class_map)
    )
    is_clear = marked == 0
    green = int(np.count_nonzero(is_green(sample) & is_clear))
    return lesion_px + (class_map.size - lesion_px) * green / max(1, int(np.count_nonzero(is_clear)))
