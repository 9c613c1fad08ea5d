"""Which pixels lie under a stroke."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

Box = tuple[slice, slice]

_NUDGE = 1e-6  # Of two pixels at exactly the brush's reach, on opposite sides, this makes just one count.


def box_around(points_xy: np.ndarray, margin: int) -> Box:
    left, top = (points_xy.min(0) - margin).clip(0).tolist()
    right, bottom = (points_xy.max(0) + margin + 1).clip(0).tolist()
    return slice(top, bottom), slice(left, right)


def under_stroke(
    image: np.ndarray, points: Sequence[tuple[float, float]], width: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return a view of the image around a stroke, and a mask of the pixels in it that the stroke covers.

    Those are the pixels whose centres lie within half its width of its line. OpenCV's thick lines would be
    up to two pixels wider than asked, which on a small photo nearly doubles a dab.
    """
    line = np.array([*points, points[-1]], float)
    pixels = np.floor(line).astype(np.int32)
    rows, columns = box_around(pixels, int(width / 2) + 2)
    window, origin = image[rows, columns], np.array([columns.start, rows.start], np.int32)
    if not window.size:
        return window, np.zeros(window.shape, bool)
    # In each row, 1 is added where a segment's cover starts and taken off where it ends.
    steps = np.zeros((window.shape[0], window.shape[1] + 1), np.int16)
    for start, end in pairwise(line - origin - 0.5 + _NUDGE):
        y, left, right = _spans(start, end, width / 2, len(steps))
        steps[y, np.ceil(left).clip(0, window.shape[1]).astype(int)] += 1
        steps[y, (np.floor(right) + 1).clip(0, window.shape[1]).astype(int)] -= 1
    stroke = np.cumsum(steps[:, :-1], axis=1, dtype=np.int16) > 0
    if width < 2:  # So thin a stroke might slip between the pixels' centres, and leave gaps.
        cv2.polylines(stroke.view(np.uint8), [pixels - origin], False, (1,))
    return window, stroke


def _spans(start: np.ndarray, end: np.ndarray, radius: float, height: int) -> tuple[np.ndarray, ...]:
    """Return the rows within `radius` of a segment, and for each the lowest and highest x that is as near."""
    top, bottom = sorted((start[1], end[1]))
    y = np.arange(max(0, np.ceil(top - radius)), min(height, np.floor(bottom + radius) + 1))
    dx, dy = end - start
    with np.errstate(invalid="ignore", divide="ignore"):  # A part of the outline that misses a row gives NaN.
        # The outline is made of a circle around each end, and a straight edge on each side.
        crossings = []
        for sign in (-1, 1):
            crossings += [x + sign * np.sqrt(radius**2 - (y - centre) ** 2) for x, centre in (start, end)]
            corner = start + sign * radius * np.array([-dy, dx]) / np.hypot(dx, dy)
            share = (y - corner[1]) / dy
            crossings.append(np.where((share >= 0) & (share <= 1), corner[0] + share * dx, np.nan))
    left, right = np.fmin.reduce(crossings), np.fmax.reduce(crossings)
    is_met = ~np.isnan(left)
    return y[is_met].astype(int), left[is_met], right[is_met]
