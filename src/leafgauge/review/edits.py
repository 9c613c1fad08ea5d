"""What each tool does to a class map."""

from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import BaseModel, Field

from leafgauge.core.classes import BACKGROUND, LEAF, Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.measuring.regions import find_regions

_SEAM_PX = 2
_WIDEST_GAP_PX = 24
_SEAM_SLACK_PX = 2  # a seam is not equally wide all along
_CRUMB_SHARE = 0.01  # of the leaf that it was cut from
_CRUMB_PX = 16
_FAR = 1_000_000  # beyond any photo

_Coordinate = Annotated[float, Field(ge=-_FAR, le=_FAR)]
_Box = tuple[slice, slice]


class Edit(BaseModel):
    tool: Literal["brush", "eraser", "fill", "remove_lesion", "remove_leaf", "split", "merge"]
    # x, y in photo pixels, from the top left corner. A tool that is clicked takes the first.
    points: Annotated[list[tuple[_Coordinate, _Coordinate]], Field(min_length=1, max_length=20_000)]
    class_id: Annotated[int, Field(ge=1, le=255)] = 1
    width: Annotated[float, Field(gt=0, le=8000)] = 1  # of a stroke, or within which a click finds its aim
    inside_leaves: bool = True  # the brush paints lesions only where there is a leaf


def edited(class_map: np.ndarray, classes: Classes, edit: Edit) -> np.ndarray:
    """A changed copy. LeafgaugeError says why a tool found nothing to work on."""
    if edit.class_id >= len(classes.names):
        raise LeafgaugeError(f"This model has no class {edit.class_id}. Reload the page.")
    if edit.tool in ("remove_leaf", "split", "merge") and not classes.has_leaf:
        raise LeafgaugeError("This model marks no leaves.")
    changed = class_map.copy()
    _TOOLS[edit.tool](changed, classes, edit)
    if edit.tool == "split" or (edit.tool == "eraser" and edit.class_id < classes.first_disease):
        _sweep_crumbs(class_map, changed, edit)
    return changed


def _sweep_crumbs(before: np.ndarray, after: np.ndarray, edit: Edit) -> None:
    """Each would be a leaf in the tables, too small to see, and weigh as much as any in a plot's mean."""
    rows, columns = _box_around(np.floor(edit.points).astype(np.int32), int(edit.width) + _SEAM_PX)
    for leaf in find_regions(before):
        is_beside = leaf.x >= columns.stop or leaf.x + leaf.width <= columns.start
        if is_beside or leaf.y >= rows.stop or leaf.y + leaf.height <= rows.start:
            continue
        mask, window = leaf.mask(), leaf.crop(after)
        whole_px, left = cv2.countNonZero(mask), window * mask
        if cv2.countNonZero(left) < whole_px:
            for piece in find_regions(left):
                if cv2.countNonZero(inside := piece.mask()) < max(_CRUMB_PX, _CRUMB_SHARE * whole_px):
                    piece.crop(window)[inside.view(bool)] = BACKGROUND


def _brush(class_map: np.ndarray, classes: Classes, edit: Edit) -> None:
    window, stroke = _under_stroke(class_map, edit.points, edit.width)
    if edit.inside_leaves and classes.has_leaf and edit.class_id != LEAF:
        stroke &= window != BACKGROUND
    window[stroke] = edit.class_id


def _eraser(class_map: np.ndarray, classes: Classes, edit: Edit) -> None:
    window, stroke = _under_stroke(class_map, edit.points, edit.width)
    if edit.class_id < classes.first_disease:  # a leaf goes with its lesions
        window[stroke] = BACKGROUND
    else:
        window[stroke & (window == edit.class_id)] = _healthy(classes)


def _fill(class_map: np.ndarray, classes: Classes, edit: Edit) -> None:
    x, y = _clicked(class_map, edit)
    # A lesion is one across corners, whereas a fill must not leak through those of a thin outline.
    _flood(class_map, x, y, edit.class_id, 8 if class_map[y, x] >= classes.first_disease else 4)


def _remove_lesion(class_map: np.ndarray, classes: Classes, edit: Edit) -> None:
    x, y = _nearest(class_map, edit, classes.first_disease, "lesion")
    _flood(class_map, x, y, _healthy(classes), 8)


def _remove_leaf(class_map: np.ndarray, _: Classes, edit: Edit) -> None:
    x, y = _nearest(class_map, edit, LEAF, "leaf")
    leaves = (class_map != BACKGROUND).view(np.uint8)
    _flood(leaves, x, y, 0, 8)
    class_map *= leaves


def _split(class_map: np.ndarray, _: Classes, edit: Edit) -> None:
    window, stroke = _under_stroke(class_map, edit.points, _SEAM_PX)
    window[stroke] = BACKGROUND


def _merge(class_map: np.ndarray, _: Classes, edit: Edit) -> None:
    """Close the seam between the first two leaves that the stroke crosses."""
    from scipy.ndimage import distance_transform_edt

    leaves = (class_map != BACKGROUND).view(np.uint8)  # the two become 2 and 3; all others stay 1
    boxes: list[np.ndarray] = []
    for x, y in _path(class_map, edit.points):
        if leaves[y, x] == 1 and len(boxes) < 2:
            boxes.append(_flood(leaves, x, y, 2 + len(boxes), 8))
    if len(boxes) < 2:
        raise LeafgaugeError("To merge, draw a line from one leaf to its neighbour.")
    corners = np.array([np.max([box[0] for box in boxes], 0), np.min([box[1] for box in boxes], 0)])
    box = _box_around(corners, _WIDEST_GAP_PX)
    window, leaves = class_map[box], leaves[box]
    to_other, to_first, to_second = (
        cv2.distanceTransform((leaves != number).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        for number in (1, 2, 3)
    )
    across = to_first + to_second
    if across.min() > _WIDEST_GAP_PX:
        raise LeafgaugeError("These leaves don't touch. Paint the missing part with the leaf brush.")
    widest = across.min() + _SEAM_SLACK_PX
    kernel = np.ones((int(widest) | 1,) * 2, np.uint8)
    is_between = cv2.morphologyEx((leaves >= 2).view(np.uint8), cv2.MORPH_CLOSE, kernel).view(bool)
    # The narrowest place is closed in any case: two tips have nothing between them.
    seam = (is_between & (across <= widest)) | (across <= across.min() + 0.4)
    seam &= (leaves == 0) & (to_other >= 2)
    if seam.any():
        box = _box_around(np.argwhere(seam)[:, ::-1], _WIDEST_GAP_PX)
        window, seam = window[box], seam[box]
        rows, columns = distance_transform_edt(leaves[box] < 2, return_distances=False, return_indices=True)
        window[seam] = window[rows[seam], columns[seam]]  # a lesion that the seam cut is whole again


_TOOLS = {
    "brush": _brush,
    "eraser": _eraser,
    "fill": _fill,
    "remove_lesion": _remove_lesion,
    "remove_leaf": _remove_leaf,
    "split": _split,
    "merge": _merge,
}


def _healthy(classes: Classes) -> int:
    return LEAF if classes.has_leaf else BACKGROUND


def _clicked(class_map: np.ndarray, edit: Edit) -> tuple[int, int]:
    x, y = edit.points[0]
    if not (0 <= x < class_map.shape[1] and 0 <= y < class_map.shape[0]):
        raise LeafgaugeError("That is outside the photo.")
    return int(x), int(y)


def _nearest(class_map: np.ndarray, edit: Edit, lowest_class: int, what: str) -> tuple[int, int]:
    x, y = _clicked(class_map, edit)
    rows, columns = _box_around(np.array([[x, y]]), int(edit.width / 2))
    near = np.argwhere(class_map[rows, columns] >= lowest_class) + np.array([rows.start, columns.start])
    if not len(near):
        raise LeafgaugeError(f"There is no {what} there.")
    y, x = near[np.hypot(*(near - (y, x)).T).argmin()].tolist()
    return x, y


def _flood(image: np.ndarray, x: int, y: int, value: int, connectivity: int) -> np.ndarray:
    """Returns two corners of the box that was filled."""
    left, top, width, height = cv2.floodFill(image, None, (x, y), (value,), flags=connectivity)[3]
    return np.array([[left, top], [left + width, top + height]])


def _box_around(points_xy: np.ndarray, margin: int) -> _Box:
    left, top = (points_xy.min(0) - margin).clip(0).tolist()
    right, bottom = (points_xy.max(0) + margin + 1).clip(0).tolist()
    return slice(top, bottom), slice(left, right)


def _under_stroke(
    class_map: np.ndarray, points: list[tuple[float, float]], width: float
) -> tuple[np.ndarray, np.ndarray]:
    """A view of the map around a stroke, and which of its pixels the stroke covers."""
    pixels, thickness = np.floor(points).astype(np.int32), max(1, round(width))
    rows, columns = _box_around(pixels, thickness // 2 + 2)
    window = class_map[rows, columns]
    stroke = np.zeros(window.shape, np.uint8)
    if window.size:
        line = np.concatenate([pixels, pixels[-1:]]) - np.array([columns.start, rows.start], np.int32)
        cv2.polylines(stroke, [line], False, (1,), thickness)
    return window, stroke.view(bool)


def _path(class_map: np.ndarray, points: list[tuple[float, float]]) -> list[list[int]]:
    """The pixels along a stroke, in order."""
    corners = np.clip(points, 0, np.array(class_map.shape[::-1]) - 1)
    lengths = np.concatenate([[0], np.hypot(*np.diff(corners, axis=0).T).cumsum()])
    steps = np.linspace(0, lengths[-1], min(int(lengths[-1]) + 2, 50_000))
    return np.stack([np.interp(steps, lengths, axis) for axis in corners.T], 1).astype(int).tolist()
