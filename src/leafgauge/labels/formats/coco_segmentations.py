"""Between COCO segmentations and shapes.

pycocotools decodes onto a canvas of the whole photo for every spot, and leaves the rest of that canvas
uninitialised if the runs end early. So it only turns polygons into runs here, and the runs are unrolled
within their own columns.
"""

from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.shapes import Shape, check_canvas, checked_points, cropped_shape

_MAX_OUTLINE_PX = 4_000_000


def coco_shape(label: str, segmentation: Any, path: Path, name: str, photo_wh: tuple[int, int]) -> Shape:
    """Decode COCO polygons or run lengths, compressed or not. `path` and `name` are for error messages."""
    width, height = photo_wh
    try:
        if isinstance(segmentation, list):
            counts = _polygon_counts(segmentation, width, height)
        else:
            stated_height, stated_width = segmentation["size"]
            check_canvas(path, (stated_width, stated_height), name, photo_wh)
            counts = segmentation["counts"]
        runs = checked_runs(_unpacked(counts) if isinstance(counts, str) else counts, width * height)
    except (KeyError, OverflowError, TypeError, ValueError) as error:
        raise LeafgaugeError(
            f"{path}: a segmentation of {name} is neither COCO polygons nor RLE ({error})."
        ) from None
    # Runs go down the columns, and begin with the background. Leave out the empty columns on both sides.
    left = int(runs[0]) // height
    runs[0] -= left * height
    if len(runs) % 2:
        runs[-1] %= height
    return cropped_shape(label, unrolled(runs).reshape(-1, height).T, (left, 0))


def checked_runs(counts: Any, pixels: int) -> np.ndarray:
    runs = np.array(counts, np.int64).ravel()
    if runs.sum() != pixels or not 0 <= runs.min() <= runs.max() <= pixels:
        raise ValueError("its runs don't add up to its size")
    return runs


def unrolled(runs: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs)


def coco_rle(mask: np.ndarray, origin_xy: tuple[int, int], photo_wh: tuple[int, ...]) -> dict[str, Any]:
    """Encode a cropped mask as COCO's RLE.

    Only the crop is read, so a spot costs the same on a photo of any size.
    """
    (x, y), (width, height) = origin_xy, photo_wh
    mask = mask[max(-y, 0) : max(height - y, 0), max(-x, 0) : max(width - x, 0)]
    framed = np.zeros((mask.shape[1], mask.shape[0] + 2), bool)
    framed[:, 1:-1] = mask.T
    columns, rows = np.nonzero(framed[:, 1:] != framed[:, :-1])
    # A run that goes on from the foot of one column to the top of the next has two edges that cancel.
    edges, uses = np.unique((columns + max(x, 0)) * height + rows + max(y, 0), return_counts=True)
    edges = edges[(uses == 1) & (edges < height * width)]
    counts = np.diff([0, *edges.tolist(), height * width]).tolist()
    runs = coco_mask.frPyObjects({"size": [height, width], "counts": counts}, height, width)
    return {"size": [height, width], "counts": runs["counts"].decode("ascii")}


def _polygon_counts(parts: list[Any], width: int, height: int) -> str | list[int]:
    # The polygons are checked first, since pycocotools takes four numbers for a box, and allocates memory by
    # the length of each edge.
    is_flat = bool(parts) and isinstance(parts[0], int | float)
    corners = [checked_points(part, (width, height)) for part in ([parts] if is_flat else parts)]
    polygons = [points.ravel().tolist() for points in corners if len(points) >= 3]
    if sum(np.abs(np.diff(points, axis=0)).sum() for points in corners) > _MAX_OUTLINE_PX:
        raise ValueError(f"its outline is over {_MAX_OUTLINE_PX} px long")
    if not polygons:
        return [width * height]
    return coco_mask.merge(coco_mask.frPyObjects(polygons, height, width))["counts"].decode("ascii")


def _unpacked(text: str) -> list[int]:
    """Decode COCO's compressed run lengths.

    Each character holds five bits, lowest first. From the fourth run on, the number is the difference from
    the run two places earlier.
    """
    runs: list[int] = []
    value = shift = 0
    for character in text:
        bits = ord(character) - 48
        value |= (bits & 0b11111) << shift
        shift += 5
        if shift > 64:
            raise ValueError("a run is too long")
        if not bits & 0b100000:  # This is the number's last character, whose top bit is the sign.
            value -= (1 << shift) if bits & 0b10000 else 0
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs
