"""Finding the plain, unevenly lit surface that detached leaves lie on."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from leafgauge.inference.windows import Window
from leafgauge.measuring.colour import is_green
from leafgauge.measuring.regions import NEIGHBOURS

_SIDE = 32  # The surface is fitted to a grid of this many pixels each way.
# A pixel counts as surface within this many grey levels of the fit: at first, and at least.
_FIRST_REACH, _LEAST_REACH = 40.0, 14.0
_TINT_WEIGHT = 2.5  # A change of colour weighs more, since light varies far more than colour does.
_MIN_SHARE = 0.1  # The surface must cover this share of the photo.
_WIDE_SHARE = 0.35  # It must also cover this much of the photo, of its rim, or of what lies beside leaves.
_MIN_CARRIED = 0.3  # A thing lies on the sheet if more than this share of it is within the sheet's outline.
# A surface whose lightness (grain) or colour (tint) varies more is not plain.
_MAX_GRAIN, _MAX_TINT = 14.0, 5.0
_LEAST_GRAIN, _LEAST_TINT = 4.0, 2.0
_SPREADS = 3.0
_BLACK = 25.0  # This is added to every channel, since the hue of the darkest pixels is only noise.
# Anything darker than this share of the surface's lightness is an object, not a shadow.
_DEEPEST_SHADE = 0.45
# In OpenCV's HSV, these run from reddish brown to green, without grey.
_PLANT_COLOURS = (3, 55, 12), (80, 255, 255)

_Y, _X = np.meshgrid(*[np.linspace(-1, 1, _SIDE, dtype=np.float32)] * 2, indexing="ij")
_TERMS = np.stack([_X**0, _X, _Y, _X * _X, _X * _Y, _Y * _Y], -1).reshape(-1, 6)
_STIFFNESS = np.diag(np.array([0, 1, 1, 2, 2, 2], np.float32))
_IS_RIM = (np.maximum(abs(_X), abs(_Y)) > 0.9).ravel()


class Verdicts(NamedTuple):
    """Boolean planes that compare each pixel with the backdrop.

    A pixel that is neither bare backdrop nor an object may be a shadow, or something grey.
    """

    is_bare: np.ndarray
    is_object: np.ndarray
    is_darker: np.ndarray


@dataclass(frozen=True)
class Backdrop:
    field: np.ndarray  # (n, n, 3) float32: its colour on a grid over the photo, also under the leaves
    photo_wh: tuple[int, int]
    grain: float
    tint: float
    is_shown: np.ndarray  # (n, n) boolean: where nothing covers it

    @property
    def least_share(self) -> float:
        """The smallest share that the backdrop covers of any half of the photo.

        It tells a backdrop from the sky, which is as plain but lies to one side.
        """
        return min(float(half.mean()) for axis in (0, 1) for half in np.split(self.is_shown, 2, axis))

    @property
    def is_green(self) -> bool:
        return bool(is_green(cv2.convertScaleAbs(self.field))[self.is_shown].mean() > 0.5)

    @cached_property
    def extent(self) -> np.ndarray:
        """A uint8 mask on the grid of the whole sheet, including the parts that are covered."""
        corners = cv2.convexHull(cv2.findNonZero(self.is_shown.view(np.uint8)))
        return cv2.fillConvexPoly(np.zeros(self.is_shown.shape, np.uint8), corners, (1,))

    def carries(self, box: Window, mask: np.ndarray) -> bool:
        """Whether the thing that `mask` marks over `box` lies on it, unlike the table around a sheet."""
        on = Window(0, 0, *self.photo_wh).warp(
            self.extent, box, mask.shape[::-1], cv2.INTER_NEAREST, cv2.BORDER_REPLICATE
        )
        return cv2.mean(on, mask)[0] > _MIN_CARRIED

    def judge(self, pixels: np.ndarray, window: Window) -> Verdicts:
        """Compare `pixels`, which show `window` of the photo at any size, with the backdrop."""
        size_wh = pixels.shape[1::-1]
        whole = Window(0, 0, *self.photo_wh)
        surface = whole.warp(self.field, window, size_wh, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)
        ratio, lighter, tinted = _differences(pixels, surface)
        is_untinted = tinted < _SPREADS * self.tint
        is_bare = is_untinted & (np.abs(lighter) < _SPREADS * self.grain)
        is_object = (tinted > 2 * _SPREADS * self.tint) | (ratio < _DEEPEST_SHADE)
        return Verdicts(is_bare, is_object | (lighter > 4 * _SPREADS * self.grain), ratio < 1)


def has_plant_colour(pixels: np.ndarray) -> np.ndarray:
    return cv2.inRange(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV), *_PLANT_COLOURS) > 0


def _differences(pixels: np.ndarray, surface: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the ratio and difference in lightness, and the difference in colour that no shade explains."""
    seen, expected = pixels.astype(np.float32) + _BLACK, np.maximum(surface, 0) + _BLACK
    total = np.ones((1, 3), np.float32)
    power, shared = cv2.transform(expected * expected, total), cv2.transform(seen * expected, total)
    ratio = shared / power
    tinted = np.sqrt(np.abs(cv2.transform(seen * seen, total) - ratio * shared))
    return ratio, (ratio - 1) * np.sqrt(power / 3), tinted


def find_backdrop(photo: np.ndarray) -> Backdrop | None:
    """Fit one smooth surface around what the photo shows, or return None if there is none."""
    # Single pixels are taken, since averaging would make soil look as plain as paper.
    grid = cv2.resize(photo, (_SIDE, _SIDE), interpolation=cv2.INTER_NEAREST_EXACT)
    pixels = grid.reshape(-1, 3).astype(np.float32)
    bins = (grid.reshape(-1, 3) // 43) @ np.array([36, 6, 1])
    # What lies beside leaves counts most, so that a sheet of paper wins over the table around it.
    plant = has_plant_colour(grid).view(np.uint8)
    is_beside = (cv2.dilate(plant, NEIGHBOURS) > plant).ravel()
    commonest = np.bincount(bins, 1 + 3 * _IS_RIM + 20 * is_beside).argmax()
    field, reach = np.full(grid.shape, pixels[bins == commonest].mean(0)), _FIRST_REACH
    for _ in range(4):
        _, lighter, tinted = (plane.ravel() for plane in _differences(grid, field))
        distances = np.hypot(lighter, _TINT_WEIGHT * tinted)
        if (is_on := distances < reach).mean() < _MIN_SHARE:
            return None
        terms = _TERMS[is_on]
        fitted = _TERMS @ np.linalg.solve(terms.T @ terms + _STIFFNESS, terms.T @ pixels[is_on])
        field = fitted.reshape(grid.shape)
        reach = min(_FIRST_REACH, max(_LEAST_REACH, _SPREADS * float(distances[is_on].mean())))
    grain, tint = 1.25 * float(np.abs(lighter[is_on]).mean()), float(tinted[is_on].mean())
    shares = is_on.mean(), is_on[_IS_RIM].mean(), is_on[is_beside].sum() / max(1, is_beside.sum())
    if grain > _MAX_GRAIN or tint > _MAX_TINT or max(shares) < _WIDE_SHARE:
        return None
    size_wh = photo.shape[1], photo.shape[0]
    return Backdrop(field, size_wh, max(grain, _LEAST_GRAIN), max(tint, _LEAST_TINT), is_on.reshape(_X.shape))
