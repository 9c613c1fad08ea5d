"""What each tool does to a photo's masks."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import BaseModel, Field

from leafgauge.core.brush import box_around, under_stroke
from leafgauge.core.classes import BACKGROUND, LEAF, Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.number_maps import nearest_numbers
from leafgauge.measuring.masks import Masks, fitted_numbers, numbered
from leafgauge.measuring.regions import Region, find_regions
from leafgauge.teaching.one_photo import with_spots_like

_CUT_PX = 2  # A cut is wide enough that no two pixels on either side touch by a corner.
_CRUMB_SHARE = 0.01  # A part with less of the leaf that it was cut from is a crumb.
_CRUMB_PX = 16
_SPECK_SHARE = 0.03  # A new leaf needs this share of the area of the photo's median leaf.
_FAR = 1_000_000  # No photo has a coordinate this large.
_OUTSIDE_LEAVES = (
    "There is no leaf there. To mark a lesion beyond a leaf's edge, untick “Keep lesions inside leaves”."
)

_Coordinate = Annotated[float, Field(ge=-_FAR, le=_FAR)]


class Edit(BaseModel):
    tool: Literal["brush", "eraser", "fill", "alike", "remove_lesion", "remove_leaf", "split", "merge"]
    # x, y in photo pixels, from the top left corner. A tool that is clicked takes the first.
    points: Annotated[list[tuple[_Coordinate, _Coordinate]], Field(min_length=1, max_length=20_000)]
    class_id: Annotated[int, Field(ge=0, le=255)] = 1
    width: Annotated[float, Field(gt=0, le=8000)] = 1  # This is a stroke's width, or the reach of a click.
    inside_leaves: bool = True  # Lesions are painted only where there is a leaf.


def edited(photo: np.ndarray, masks: Masks, classes: Classes, edit: Edit) -> Masks:
    """A changed copy, not yet tidied. LeafgaugeError says why a tool found nothing to work on."""
    if not 0 < edit.class_id < len(classes.names):
        raise LeafgaugeError(f"This model has no class {edit.class_id}. Reload the page.")
    if edit.tool in _LEAF_TOOLS:
        if not classes.has_leaf:
            raise LeafgaugeError("This model marks no leaves.")
        return _LEAF_TOOLS[edit.tool](masks, edit)
    if edit.tool == "alike":
        return with_spots_like(photo, masks, classes, *_clicked(masks.class_map, edit), edit.class_id)
    painted = Masks(masks.class_map.copy(), masks.leaf_map)
    _PAINTING_TOOLS[edit.tool](painted, classes, edit)
    added_px = np.count_nonzero(painted.class_map) - np.count_nonzero(masks.class_map)
    if not (classes.has_leaf and added_px):
        return painted
    if added_px < 0:
        return _parted_by_eraser(masks, painted.class_map, edit)
    return _with_new_tissue(masks, painted.class_map, edit)


def _brush(masks: Masks, classes: Classes, edit: Edit) -> None:
    window, stroke = under_stroke(masks.class_map, edit.points, edit.width)
    if classes.has_leaf and edit.class_id == LEAF:
        # A stroke that reaches past a leaf's edge is meant to mend the edge, and not to wipe out lesions.
        beyond = stroke & (window == BACKGROUND)
        stroke = beyond if beyond.any() else stroke
    elif classes.has_leaf and edit.inside_leaves:
        stroke &= window != BACKGROUND
        if not stroke.any():
            raise LeafgaugeError(_OUTSIDE_LEAVES)
    window[stroke] = edit.class_id


def _eraser(masks: Masks, classes: Classes, edit: Edit) -> None:
    window, stroke = under_stroke(masks.class_map, edit.points, edit.width)
    takes_leaf = edit.class_id < classes.first_disease  # Rubbing out a leaf takes its lesions too.
    stroke &= window >= (LEAF if takes_leaf else classes.first_disease)
    if not stroke.any():
        raise LeafgaugeError(f"There is no {'leaf' if takes_leaf else 'lesion'} there to rub out.")
    window[stroke] = BACKGROUND if takes_leaf else _healthy(classes)


def _fill(masks: Masks, classes: Classes, edit: Edit) -> None:
    x, y = _clicked(masks.class_map, edit)
    before, (height, width) = masks.class_map[y, x], masks.class_map.shape
    # A lesion is one across corners, whereas a fill must not leak through those of a thin outline.
    box = _flood(masks, x, y, edit.class_id, 8 if before >= classes.first_disease else 4)
    if before != BACKGROUND or edit.class_id < classes.first_disease:
        return
    left, top, box_width, box_height = box
    is_open = min(left, top, width - left - box_width, height - top - box_height) == 0
    if classes.has_leaf and edit.inside_leaves and is_open:
        raise LeafgaugeError(_OUTSIDE_LEAVES)
    if (box_width, box_height) == (width, height):
        raise LeafgaugeError("That would make the whole background a lesion. Paint a closed outline first.")


def _remove_lesion(masks: Masks, classes: Classes, edit: Edit) -> None:
    x, y = _nearest(masks.class_map, edit, classes.first_disease, "lesion")
    _flood(masks, x, y, _healthy(classes), 8)


def _remove_leaf(masks: Masks, edit: Edit) -> Masks:
    x, y = _nearest(masks.class_map, edit, LEAF, "leaf")
    numbers = masks.numbers()
    stays = numbers != numbers[y, x]
    return Masks(masks.class_map * stays, numbers * stays)


def _split(masks: Masks, edit: Edit) -> Masks:
    """Split leaves along a line. What lies under it, and any crumb, joins the nearest part."""
    line = np.zeros(masks.class_map.shape, bool)
    window, stroke = under_stroke(line, edit.points, _CUT_PX)
    window[stroke] = True
    numbers, is_split = masks.numbers().copy(), False
    for leaf in _leaves_near(masks, edit):
        mask, cut = leaf.mask(), leaf.crop(line)
        parts = _without_crumbs(mask > cut, mask)
        if len(parts) > 1 and (len(parts) > leaf.pieces or _runs_between_pieces(cut, leaf)):
            seeds = numbered(parts, mask.shape, int(numbers.max()) + 1)
            np.copyto(leaf.crop(numbers), nearest_numbers(seeds), where=mask.view(bool))
            is_split = True
    if not is_split:
        raise LeafgaugeError("To split, draw a line right across a leaf, from one side to the other.")
    return Masks(masks.class_map, numbers)


def _merge(masks: Masks, edit: Edit) -> Masks:
    """Every leaf that the stroke crosses gets one number, whether or not they touch."""
    numbers = masks.numbers()
    window, stroke = under_stroke(numbers, edit.points, 1)
    crossed = np.unique(window[stroke & (window > 0)])
    if len(crossed) < 2:
        raise LeafgaugeError("To merge, draw a line from one leaf to its neighbour.")
    renumbered = np.arange(int(numbers.max()) + 1, dtype=np.uint16)
    renumbered[crossed] = crossed[0]
    return Masks(masks.class_map, renumbered[numbers])


_PAINTING_TOOLS = {"brush": _brush, "eraser": _eraser, "fill": _fill, "remove_lesion": _remove_lesion}
_LEAF_TOOLS = {"remove_leaf": _remove_leaf, "split": _split, "merge": _merge}


def _with_new_tissue(before: Masks, class_map: np.ndarray, edit: Edit) -> Masks:
    """Join new tissue to the leaf that it touches. Refuse a lone speck, which would weigh in every mean."""
    numbers = before.numbers()
    fitted = fitted_numbers(numbers, class_map)
    if new_leaves := find_regions(fitted > numbers.max()):
        if edit.class_id != LEAF:
            raise LeafgaugeError("A lesion must touch a leaf. Paint the leaf first, with “Healthy leaf”.")
        areas = [_hull_px(leaf) for leaf in before.leaves()] or [class_map.size / 10]
        if min(map(_hull_px, new_leaves)) < max(_CRUMB_PX, _SPECK_SHARE * np.median(areas)):
            raise LeafgaugeError("That is too small for a new leaf. Paint it, or its outline, in one stroke.")
    return Masks(class_map, fitted)


def _hull_px(region: Region) -> float:
    return cv2.contourArea(cv2.convexHull(np.concatenate(region.outer_outlines)))


def _parted_by_eraser(before: Masks, class_map: np.ndarray, edit: Edit) -> Masks:
    """A leaf that was rubbed right through becomes several, and its crumbs become background."""
    numbers = before.numbers().copy()
    for leaf in _leaves_near(before, edit):
        mask, window = leaf.mask(), leaf.crop(numbers)
        left = leaf.crop(class_map) * mask
        if cv2.countNonZero(left) < cv2.countNonZero(mask):
            parts = _without_crumbs(left, mask)
            kept = numbered(parts, mask.shape, int(numbers.max()) + 1)
            np.copyto(
                window, kept if len(parts) > leaf.pieces else window * (kept > 0), where=mask.view(bool)
            )
    return Masks(class_map * (numbers > 0), numbers)


def _leaves_near(masks: Masks, edit: Edit) -> Iterator[Region]:
    rows, columns = box_around(np.floor(edit.points).astype(np.int32), int(edit.width) + _CUT_PX)
    for leaf in masks.leaves():
        is_beside = leaf.x >= columns.stop or leaf.x + leaf.width <= columns.start
        if not (is_beside or leaf.y >= rows.stop or leaf.y + leaf.height <= rows.start):
            yield leaf


def _without_crumbs(left: np.ndarray, whole: np.ndarray) -> list[Region]:
    """A crumb would be a leaf too small to see, and weigh as much as any in a plot's mean."""
    smallest_px = max(_CRUMB_PX, _CRUMB_SHARE * cv2.countNonZero(whole))
    return [part for part in find_regions(left) if cv2.countNonZero(part.mask()) >= smallest_px]


def _runs_between_pieces(cut: np.ndarray, leaf: Region) -> bool:
    """Whether the line parts the convex hull of a leaf that is in pieces already."""
    hull = np.zeros(cut.shape, np.uint8)
    corners = cv2.convexHull(np.concatenate(leaf.outer_outlines))
    cv2.fillPoly(hull, [corners], (1,), offset=(-leaf.x, -leaf.y))
    return leaf.pieces > 1 and len(_without_crumbs(hull > cut, hull)) > 1


def _healthy(classes: Classes) -> int:
    return LEAF if classes.has_leaf else BACKGROUND


def _clicked(class_map: np.ndarray, edit: Edit) -> tuple[int, int]:
    x, y = edit.points[0]
    if not (0 <= x < class_map.shape[1] and 0 <= y < class_map.shape[0]):
        raise LeafgaugeError("That is outside the photo.")
    return int(x), int(y)


def _nearest(class_map: np.ndarray, edit: Edit, lowest_class: int, what: str) -> tuple[int, int]:
    x, y = _clicked(class_map, edit)
    rows, columns = box_around(np.array([[x, y]]), int(edit.width / 2))
    near = np.argwhere(class_map[rows, columns] >= lowest_class) + np.array([rows.start, columns.start])
    if not len(near):
        raise LeafgaugeError(f"There is no {what} there.")
    y, x = near[np.hypot(*(near - (y, x)).T).argmin()].tolist()
    return x, y


def _flood(masks: Masks, x: int, y: int, class_id: int, connectivity: int) -> Sequence[int]:
    """Fill a region, up to the border of the leaf that was clicked. Return its x, y, width and height."""
    barrier = None
    if masks.leaf_map is not None:
        barrier = np.pad(masks.leaf_map != masks.leaf_map[y, x], 1).view(np.uint8)
    return cv2.floodFill(masks.class_map, barrier, (x, y), (class_id,), flags=connectivity)[3]
