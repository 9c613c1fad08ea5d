"""Whether a leaf or a canopy was photographed well enough to measure.

The limits lie where the severity of degraded copies of real photos starts to move by about two points.
"""

from itertools import product

import cv2
import numpy as np

from leafgauge.measuring.colour import is_green
from leafgauge.measuring.flags import BADLY_EXPOSED, BLURRED, GREYSCALE
from leafgauge.measuring.regions import Region

_DARK = 45  # A leaf is too dark if the median of its pixels' brightest channel is below this.
_CLIPPED, _CLIPPED_SHARE = 250, 0.3
_MIN_SATURATION = 0.12
_MIN_SHARPNESS = 0.57  # A crisp edge has about 0.7, and leaf texture about 1.
_MIN_CANOPY_SHARPNESS = 0.38  # Close-ups of a leaf's surface are soft by nature.
_MIN_CONTRAST = 0.7  # Below this many grey levels of contrast, sharpness can't be judged.

_JUDGED_WIDTH_PX = 128  # Models see a leaf at about this width.
# Blur is judged in a window of this size at that scale, so of a long leaf only the middle counts.
_WINDOW_PX = 288
_BANDS_PX = (3, 7, 15)
_COLOUR_SAMPLES = 800


def leaf_quality(pixels: np.ndarray, leaf: Region, mask: np.ndarray, area_px: int) -> list[str]:
    step = max(1, int((area_px / _COLOUR_SAMPLES) ** 0.5))
    colours = leaf.crop(pixels)[::step, ::step][mask[::step, ::step] > 0]
    return [*([BLURRED] if _is_leaf_blurred(pixels, leaf, mask, area_px) else []), *_colour_flags(colours)]


def canopy_quality(pixels: np.ndarray, zoom: float | None) -> list[str]:
    """Return a canopy photo's flags. Colour is judged on the plants, and one part in focus is enough."""
    sample = _sample(pixels)
    plants = sample[is_green(sample)]
    colours = plants if plants.size > 0.05 * sample.size else sample.reshape(-1, 3)
    return [*([BLURRED] if _is_canopy_blurred(pixels, min(zoom or 1, 1)) else []), *_colour_flags(colours)]


def has_no_colour(pixels: np.ndarray) -> bool:
    """Whether a whole photo is grey. This serves where there is no leaf to judge."""
    return int(np.ptp(_sample(pixels), axis=2).max()) <= 2


def _sample(pixels: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(pixels[:: max(1, pixels.shape[0] // 40), :: max(1, pixels.shape[1] // 40)])


def _colour_flags(colours: np.ndarray) -> list[str]:
    if not len(colours):
        return []
    red, green, blue = colours.T
    high, low = np.maximum(np.maximum(red, green), blue), np.minimum(np.minimum(red, green), blue)
    is_dark = np.count_nonzero(high < _DARK) > 0.5 * len(high)
    is_bright = np.count_nonzero(high >= _CLIPPED) > _CLIPPED_SHARE * len(high)
    is_grey = (high - low).sum() <= _MIN_SATURATION * high.sum()
    return [flag for flag, is_up in ((BADLY_EXPOSED, is_dark or is_bright), (GREYSCALE, is_grey)) if is_up]


def _is_leaf_blurred(pixels: np.ndarray, leaf: Region, mask: np.ndarray, area_px: int) -> bool:
    width_px = area_px / (max(cv2.minAreaRect(np.concatenate(leaf.outer_outlines))[1]) + 1)
    zoom = _JUDGED_WIDTH_PX / width_px if width_px > 1.2 * _JUDGED_WIDTH_PX else 1
    row = leaf.height // 2
    if not mask[row].any():  # The middle row runs between two pieces of the leaf.
        row = int(mask.sum(axis=1).argmax())
    across = np.flatnonzero(mask[row])  # The centroid won't do, since that of a bent leaf may lie off it.
    window = _window(mask.shape, across[len(across) // 2], row, zoom)
    bands = _bands(leaf.crop(pixels)[window], zoom)
    on_leaf = cv2.resize(mask[window], bands[0].shape[::-1], interpolation=cv2.INTER_NEAREST)
    if _is_sharp(bands, on_leaf) is not False:
        return False
    # A slightly soft outline on white or black dominates the measure, so the tissue is judged again without
    # it.
    inside = cv2.erode(on_leaf, np.ones((_BANDS_PX[-1],) * 2, np.uint8))
    return not _is_sharp(bands, inside)


def _is_canopy_blurred(pixels: np.ndarray, zoom: float) -> bool:
    is_blurred = False
    for x, y in product((0.5, 0.2, 0.8), repeat=2):
        window = _window(pixels.shape, x * pixels.shape[1], y * pixels.shape[0], zoom)
        bands = _bands(pixels[window], zoom)
        if is_sharp := _is_sharp(bands, np.ones(bands[0].shape, np.uint8), _MIN_CANOPY_SHARPNESS):
            return False
        is_blurred |= is_sharp is False
    return is_blurred


def _window(shape: tuple[int, ...], x: float, y: float, zoom: float) -> tuple[slice, slice]:
    side = round(_WINDOW_PX / zoom)
    top, left = (max(0, min(int(at - side / 2), size - side)) for at, size in ((y, shape[0]), (x, shape[1])))
    return slice(top, top + side), slice(left, left + side)


def _bands(pixels: np.ndarray, zoom: float) -> list[np.ndarray]:
    """Return the brightness at the judged size, at three levels of smoothing.

    The first removes sensor noise.
    """
    if zoom < 1:
        # Averaging only a few samples for each pixel costs the same at any resolution.
        samples = min(3, int(1 / zoom) + 1)
        width, height = (max(1, round(side * zoom)) for side in pixels.shape[1::-1])
        pixels = cv2.resize(pixels, (width * samples, height * samples), interpolation=cv2.INTER_LINEAR)
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    if zoom < 1:
        grey = cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA)
    return [cv2.boxFilter(grey, cv2.CV_32F, (side, side)) for side in _BANDS_PX]


def _is_sharp(bands: list[np.ndarray], mask: np.ndarray, limit: float = _MIN_SHARPNESS) -> bool | None:
    """Judge sharpness by fine contrast over coarse, which exposure doesn't change.

    Return None if all is flat.
    """
    coarse = cv2.norm(bands[1], bands[2], cv2.NORM_L2, mask)
    if coarse <= _MIN_CONTRAST * cv2.countNonZero(mask) ** 0.5:
        return None
    return cv2.norm(bands[0], bands[1], cv2.NORM_L2, mask) >= limit * coarse
