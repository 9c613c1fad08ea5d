"""What is read from the photo's colours rather than from its class map."""

import colorsys

import cv2
import numpy as np

# The excess-green index (2G - R - B) / (R + G + B) above 0.05, multiplied out. The last term keeps
# the noise of nearly black pixels from counting.
_EXCESS_GREEN = np.array([[-1.05, 1.95, -1.05, -4.0]])


def mean_colour(pixels: np.ndarray, mask: np.ndarray) -> tuple[float, float, float, float | None]:
    """Red, green and blue from 0 to 255, and that colour's hue in degrees. Grey has no hue."""
    red, green, blue = cv2.mean(pixels, mask)[:3]
    hue, saturation, _ = colorsys.rgb_to_hsv(red, green, blue)
    return red, green, blue, 360 * hue if saturation else None


def plant_px(photo: np.ndarray, class_map: np.ndarray) -> int:
    """Pixels that are green or lesion, for models that mark lesions only."""
    return int(np.count_nonzero(cv2.transform(photo, _EXCESS_GREEN) | class_map))


def is_greyscale(photo: np.ndarray) -> bool:
    sample = photo[:: max(1, photo.shape[0] // 24), :: max(1, photo.shape[1] // 24)]
    # The sample settles nearly every colour photo without a pass over all of it.
    return all((pixels[..., :2] == pixels[..., 1:]).all() for pixels in (sample, photo))
