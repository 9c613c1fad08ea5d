"""From a labelled photo to shapes, and from a shape to polygons that fill to exactly its pixels."""

from collections.abc import Iterator
from itertools import pairwise

import cv2
import numpy as np
from scipy.ndimage import find_objects

from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.labelled_photo import LabelledPhoto
from leafgauge.labels.sample import is_more_than_borders
from leafgauge.labels.shapes import Shape


def shapes_of(photo: LabelledPhoto) -> Iterator[Shape]:
    """Yield each leaf, including the tissue under its lesions, and then each lesion."""
    class_map, ids, unmarked = photo.planes(instances=True)
    if is_more_than_borders(unmarked):
        raise LeafgaugeError(
            f"Parts of {photo.name} are not marked, which only masks can say. Use --to masks."
        )
    assert ids is not None
    names = photo.legend.classes.names
    for is_lesion, plane in enumerate(np.moveaxis(ids, 2, 0)):
        for number, window in enumerate(find_objects(plane), 1):
            if window:
                mask = plane[window] == number
                yield Shape(names[class_map[window][mask][0]] if is_lesion else "leaf", mask, window)


def polygons_of(shape: Shape) -> list[np.ndarray]:
    """Return a polygon for each connected part of a shape, as (n, 2) pixel positions with n at least 3."""
    mask = cv2.copyMakeBorder(shape.mask.view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=(0,))
    contours, tree = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    rings = [contour[:, 0] for contour in contours]
    holes: dict[int, list[np.ndarray]] = {}
    for ring, parent in zip(rings, tree[0, :, 3].tolist(), strict=True):
        holes.setdefault(parent, []).append(ring)
    origin = shape.window[1].start - 1, shape.window[0].start - 1
    return [
        _corners(_with_holes(ring, holes.get(index, []), mask)) + origin
        for index, ring in enumerate(rings)
        if tree[0, index, 3] < 0
    ]


def _with_holes(outer: np.ndarray, holes: list[np.ndarray], mask: np.ndarray) -> np.ndarray:
    """Join an outline and its holes into one path, since polygons can't have holes.

    Each hole is reached by a cut from the border straight above it.
    """
    if not holes:
        return outer
    points = np.concatenate([outer, *holes]).tolist()
    following = list(range(1, len(points) + 1))  # The path is a linked list, so inserting a cut is cheap.
    starts = np.cumsum([0, len(outer), *map(len, holes)]).tolist()
    rings = [range(start, end) for start, end in pairwise(starts)]
    for ring in rings:
        following[ring[-1]] = ring[0]
    joined = {tuple(points[index]): index for index in rings[0]}
    tops = [min(ring, key=lambda index: points[index][1]) for ring in rings[1:]]
    for top, ring in sorted(zip(tops, rings[1:], strict=True), key=lambda hole: points[hole[0]][1]):
        x, y = points[top]
        while mask[y - 1, x] and (x, y) not in joined:
            y -= 1
        border = joined[x, y]
        # The path goes from the border to the hole's top, round the hole, back to the border, and on as
        # before.
        points += [points[top], points[border]]
        following += [following[top], following[border]]
        following[border], following[top] = len(points) - 2, len(points) - 1
        joined |= {tuple(points[index]): index for index in ring}
    order = [0]
    while following[order[-1]]:
        order.append(following[order[-1]])
    return np.array(points)[order]


def _corners(path: np.ndarray) -> np.ndarray:
    """Drop the points that lie along straight runs of a path."""
    before = np.arange(len(path)) - 1
    path = path[(path != path[before]).any(axis=1)] if len(path) > 1 else path
    steps = np.sign(np.diff(np.concatenate([path[-1:], path, path[:1]]), axis=0))
    corners = path[(steps[:-1] != steps[1:]).any(axis=1)]
    corners = corners if len(corners) else path
    return corners if len(corners) > 2 else corners[[0, -1, -1]]
