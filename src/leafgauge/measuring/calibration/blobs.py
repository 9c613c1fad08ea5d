"""Compact objects that stand out from a photo's backdrop in lightness or colour."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from leafgauge.photos.resizing import resized

_SEARCH_SIDE_PX = 1200
_LEVEL_STEPS = (10, 6, 6)  # These are the steps between the thresholds tried in L, a and b.
_MIN_AREA_PX = 30  # This is measured in the reduced photo.
_MAX_SHARE = 0.3  # Anything that covers more of the photo than this is the backdrop.
_MIN_CONTRAST = 20  # This is a distance in OpenCV's 8-bit Lab.
_MIN_PLANT_CHROMA = 14
_MIN_PAPER_LIGHTNESS = 170
_MIN_GREEN_LEAD = 12  # Green must exceed red and blue by this much, which a tint from the light doesn't.
# A colour has its own hue if it lies this far, in RGB, from any shade of the backdrop.
_MIN_HUE_DISTANCE = 25
_MOST_TRACED = 40
_RIM_PX = 3

ShapeTest = Callable[[np.ndarray], bool]  # It says whether an outline has the wanted shape.


@dataclass(frozen=True)
class Blob:
    outline: np.ndarray  # It is (n, 1, 2), in the photo's pixels.
    area_px: float
    centre_xy: tuple[float, float]
    contrast: float  # Its distance in RGB from what lies around it.
    is_green: bool
    is_brown: bool  # Yellow counts too. Dead tissue and many coins have these colours.
    is_plain: bool  # It has one colour all over, as few leaves do.
    is_paper: bool  # Its rim has the colour of paper.
    is_backdrop_coloured: bool  # If so, it may be a hole.
    green_px: int

    def holds(self, other: "Blob") -> bool:
        return other.area_px < self.area_px and cv2.pointPolygonTest(self.outline, other.centre_xy, False) > 0


def green_px(pixels: np.ndarray) -> int:
    red, green, blue = np.moveaxis(pixels, -1, 0)
    return int(np.count_nonzero(green > np.maximum(red, blue).astype(np.int16) + _MIN_GREEN_LEAD))


def find_blobs(pixels: np.ndarray, has_shape: ShapeTest) -> list[Blob]:
    """Find the objects that pass `has_shape`, largest first.

    An object inside another counts only if that one is paper. Spots and holes in a leaf are left out.
    """
    height, width = pixels.shape[:2]
    zoom = min(1.0, _SEARCH_SIDE_PX / max(height, width))
    small = resized(pixels, (max(1, round(width * zoom)), max(1, round(height * zoom))))
    lab = cv2.cvtColor(cv2.GaussianBlur(small, (0, 0), 1), cv2.COLOR_RGB2Lab)
    backdrop = np.median(np.concatenate([lab[0], lab[-1], lab[:, 0], lab[:, -1]]), axis=0)
    blobs: list[Blob] = []
    taken = np.zeros(lab.shape[:2], np.uint8)
    for outline in sorted(_outlines(lab, has_shape), key=cv2.contourArea, reverse=True):
        x, y = outline[:, 0].mean(axis=0).astype(int)
        if taken[y, x] or not _lies_on_backdrop(lab, outline, backdrop):
            continue
        area_px = cv2.contourArea(outline) / zoom**2
        if any(_is_same(card, (x / zoom, y / zoom), area_px, zoom) for card in blobs if card.is_paper):
            continue
        if (blob := _traced(pixels, outline, zoom, backdrop)) and has_shape(blob.outline):
            if not blob.is_paper:
                cv2.fillPoly(taken, [cv2.convexHull(outline)], (1,))
            blobs.append(blob)
            if len(blobs) == _MOST_TRACED:
                break
    return sorted(blobs, key=lambda blob: -blob.area_px)


def _is_same(blob: Blob, centre_xy: tuple[float, float], area_px: float, zoom: float) -> bool:
    """Whether an outline is `blob` found again, a little smaller, at another threshold."""
    is_near_in_size = math.sqrt(area_px) > 0.85 * math.sqrt(blob.area_px) - 2 * _RIM_PX / zoom
    return is_near_in_size and cv2.pointPolygonTest(blob.outline, centre_xy, False) > 0


def _is_paper(lab: np.ndarray) -> bool:
    return bool(lab[0] > _MIN_PAPER_LIGHTNESS and math.dist(lab[1:], (128, 128)) < _MIN_PLANT_CHROMA)


def _outlines(lab: np.ndarray, has_shape: ShapeTest) -> Iterator[np.ndarray]:
    """Yield outlines at many thresholds of each channel, since colour and light are unknown."""
    for plane, step in zip(cv2.split(lab), _LEVEL_STEPS, strict=True):
        for level in range(int(plane.min()) + step, int(plane.max()), step):
            for outline in cv2.findContours(
                (plane > level).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE
            )[0]:
                is_sized = (
                    len(outline) > 12 and _MIN_AREA_PX < cv2.contourArea(outline) < _MAX_SHARE * plane.size
                )
                if is_sized and has_shape(outline):
                    yield outline


def _rims(image: np.ndarray, outline: np.ndarray, rim_px: int) -> tuple[np.ndarray, ...]:
    """Return a window round the outline, its origin, and masks of the core, inner rim and outer rim."""
    x, y, width, height = cv2.boundingRect(outline)
    origin = np.maximum([x - 2 * rim_px, y - 2 * rim_px], 0)
    window = image[origin[1] : y + height + 2 * rim_px, origin[0] : x + width + 2 * rim_px]
    inside = cv2.fillPoly(np.zeros(window.shape[:2], np.uint8), [outline - origin], (1,))
    depth, distance = (cv2.distanceTransform(side, cv2.DIST_L2, 3) for side in (inside, 1 - inside))
    inner = (depth >= min(rim_px, depth.max() / 2)) & (depth <= 2 * rim_px)
    return window, origin, depth >= depth.max() / 4, inner, (distance >= rim_px) & (distance <= 2 * rim_px)


def _lies_on_backdrop(lab: np.ndarray, outline: np.ndarray, backdrop: np.ndarray) -> bool:
    window, _, _, inner, outer = _rims(lab, outline, _RIM_PX)
    if not (inner.any() and outer.any()):
        return False
    own, around = np.median(window[inner], axis=0), np.median(window[outer], axis=0)
    is_on_leaf = (
        around[2] - 128 > _MIN_PLANT_CHROMA and math.dist(around[1:], backdrop[1:]) > _MIN_PLANT_CHROMA
    )
    is_hole = _shows_backdrop(own, around, backdrop) and not _is_paper(around)
    return math.dist(own, around) > _MIN_CONTRAST and not is_on_leaf and not is_hole


def _shows_backdrop(own: np.ndarray, around: np.ndarray, backdrop: np.ndarray) -> bool:
    return math.dist(own, backdrop) < math.dist(around, backdrop) / 3


def _outer_edge(mask: np.ndarray) -> np.ndarray:
    found = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    return max(found, key=cv2.contourArea)


def _compactness(outline: np.ndarray) -> float:
    return cv2.contourArea(outline) / max(cv2.minEnclosingCircle(outline)[1], 1) ** 2


def _edge(window: np.ndarray, core: np.ndarray, own: np.ndarray, around: np.ndarray) -> np.ndarray:
    """Trace an object's edge, leaving out its shadow if that makes the shape more compact.

    A shadow has the backdrop's hue, and lies to one side.
    """
    is_own = (window - (own + around) / 2) @ (own - around) > 0
    outline = _outer_edge(is_own | core)
    hue = own - around * (own @ around) / max(around @ around, 1)
    if np.linalg.norm(hue) > _MIN_HUE_DISTANCE:
        unshaded = _outer_edge(is_own & (window @ hue > hue @ hue / 2) | core)
        if _compactness(unshaded) > 1.02 * _compactness(outline):
            return unshaded
    return outline


def _traced(pixels: np.ndarray, rough: np.ndarray, zoom: float, backdrop: np.ndarray) -> Blob | None:
    """Refine a rough outline at the photo's full size.

    The edge is put halfway between the colours on either side, the only level that blur doesn't move.
    """
    outline = np.rint((rough + 0.5) / zoom - 0.5).astype(np.int32)
    window, origin, core, inner, outer = _rims(pixels, outline, math.ceil(_RIM_PX / zoom))
    if not (inner.any() and outer.any()):
        return None
    own, around = (np.median(window[rim], axis=0).astype(np.float32) for rim in (inner, outer))
    outline = _edge(window, core, own, around) + origin.astype(np.int32)
    x, y, width, height = cv2.boundingRect(outline)
    if min(x, y) == 0 or x + width == pixels.shape[1] or y + height == pixels.shape[0]:
        return None
    moments = cv2.moments(cv2.fillPoly(np.zeros((height, width), np.uint8), [outline], (1,), offset=(-x, -y)))
    centre_xy = x + moments["m10"] / moments["m00"], y + moments["m01"] / moments["m00"]
    red, green, blue = np.median(window[core], axis=0)
    own_lab, around_lab = cv2.cvtColor(np.array([[own, around]], np.uint8), cv2.COLOR_RGB2Lab)[0].astype(
        float
    )
    return Blob(
        outline,
        moments["m00"],
        centre_xy,
        math.dist(own, around),
        is_green=bool(green > max(red, blue) + 5),
        is_brown=bool(red + 5 >= green > blue + 15 and 2 * green > red),
        is_plain=bool(window[core].std(axis=0).max() < 6),
        is_paper=_is_paper(own_lab),
        is_backdrop_coloured=_shows_backdrop(own_lab, around_lab, backdrop),
        green_px=green_px(window[core]),
    )
