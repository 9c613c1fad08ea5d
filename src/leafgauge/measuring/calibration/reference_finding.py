"""Where a square, a disc or four dots of known size lie in a photo."""

import math
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from leafgauge.measuring.calibration.blobs import Blob, find_blobs, green_px
from leafgauge.measuring.calibration.reference import Reference

# A square or disc that looks narrower than this is seen at a slant, and says little about the rest of the
# photo.
_MIN_ASPECT = 0.85
_MIN_AREA_PX = 150
_SPECK_SHARE = 0.1  # An object with less than this share of the largest one's area is a speck.
_LEAF_SHARE = 0.03  # An object with this share of green in it is a leaf, or a dish with leaves.
_SAME_CUT = 0.1  # The areas of discs from one cork borer differ by up to this share.
# A leaf-coloured dot that is wider than this share of the photo's shorter side is a piece of leaf.
_MAX_LEAFY_DOT = 0.05
_CENTRE_SHARE = 0.3  # The centre of a coin of two metals covers at least this share of it.
_MOST_DOTS = 12
_MAX_DOT_RATIO = 3  # The dots' areas may differ by this factor, since glare may hide half of one.
_RIVAL_INK = 0.7
_MAX_SKEW = 0.2  # A distance between two dots may differ by this share from that in the true rectangle.


@dataclass(frozen=True)
class FoundReference:
    outlines: list[np.ndarray]
    px_per_mm: float
    to_mm: np.ndarray | None = None  # A 3 x 3 homography from photo pixels, which only dots give.


def find_reference(pixels: np.ndarray, reference: Reference) -> FoundReference | str:
    """Return the reference, or a sentence that says why it can't be used."""
    if reference.kind == "dots":
        return _find_dots(pixels, reference)
    is_square = reference.kind == "square"
    blobs = find_blobs(pixels, _is_square if is_square else _is_disc)
    blobs = _without_leaves([blob for blob in blobs if blob.area_px >= _MIN_AREA_PX], pixels)
    blobs = _without_cards(blobs) if is_square else _without_centres(blobs)
    blobs = [blob for blob in blobs if blob.area_px > _SPECK_SHARE * blobs[0].area_px]
    if not blobs:
        return f"No {reference.kind} was found that is seen from above, clear of the leaves and unlike them"
    if len(blobs) > 1:
        return f"There are {len(blobs)} {reference.kind}s in the photo that could each be the reference"
    area_mm2 = reference.long_mm**2 * (1 if is_square else math.pi / 4)
    return FoundReference([blobs[0].outline], math.sqrt(blobs[0].area_px / area_mm2))


def _without_leaves(blobs: list[Blob], pixels: np.ndarray) -> list[Blob]:
    """Drop pieces of leaf, which may be as round or square as the reference, and brown if diseased."""
    leafy = [blob for blob in blobs if blob.is_green or blob.green_px > _LEAF_SHARE * blob.area_px]

    def is_cut_alike(blob: Blob) -> bool:
        return any(other is not blob and abs(other.area_px / blob.area_px - 1) < _SAME_CUT for other in leafy)

    others = [
        blob
        for blob in blobs
        if not any(blob is leaf for leaf in leafy) and not (blob.is_brown and is_cut_alike(blob))
    ]
    # A green object is kept as a sticker if it is plain and there is a leaf elsewhere in the photo.
    stickers = [blob for blob in leafy if blob.is_green and blob.is_plain and not is_cut_alike(blob)]
    if not stickers or any(blob.is_plain or not blob.is_brown for blob in others):
        return others
    beside_px = 16 * green_px(pixels[::4, ::4]) - sum(blob.area_px for blob in leafy)
    stickers = [blob for blob in stickers if beside_px > blob.area_px / 4]
    return sorted(others + stickers, key=lambda blob: -blob.area_px)


def _without_cards(blobs: list[Blob]) -> list[Blob]:
    """Drop a card that has a shape printed on it.

    If that shape has the backdrop's colour, the card may really be a frame around a hole, so both stay.
    """
    return [
        card
        for card in blobs
        if not any(
            card.holds(blob) and blob.area_px > _SPECK_SHARE * card.area_px and not blob.is_backdrop_coloured
            for blob in blobs
        )
    ]


def _without_centres(blobs: list[Blob]) -> list[Blob]:
    """Drop the centre of a coin of two metals, which looks like a disc printed on its bright rim."""
    return [
        blob
        for blob in blobs
        if not any(coin.holds(blob) and blob.area_px > _CENTRE_SHARE * coin.area_px for coin in blobs)
    ]


def _is_square(outline: np.ndarray) -> bool:
    short, long = sorted(cv2.minAreaRect(outline)[1])
    return short >= _MIN_ASPECT * long and cv2.contourArea(outline) > 0.88 * short * long


def _is_disc(outline: np.ndarray) -> bool:
    if not _is_dot(outline):
        return False
    centre, sides, degrees = cv2.fitEllipse(outline)
    if not min(sides) >= _MIN_ASPECT * max(sides) > 0:
        return False
    offsets = (outline[:, 0] - centre) @ (1, 1j) * np.exp(-1j * math.radians(degrees))
    radii = 2 * np.hypot(offsets.real / sides[0], offsets.imag / sides[1])
    # The second term allows for the steps of the pixel grid.
    return bool(radii.std() < 0.015 + 0.7 / min(sides))


def _is_dot(outline: np.ndarray) -> bool:
    return (
        len(outline) > 4
        and cv2.contourArea(outline) > 0.45 * math.pi * cv2.minEnclosingCircle(outline)[1] ** 2
    )


def _find_dots(pixels: np.ndarray, reference: Reference) -> FoundReference | str:
    most_leafy_px = math.pi / 4 * (_MAX_LEAFY_DOT * min(pixels.shape[:2])) ** 2
    dots = [
        blob
        for blob in find_blobs(pixels, _is_dot)
        if (blob.is_plain or not blob.is_green)
        and (blob.area_px < most_leafy_px or not (blob.is_green or (blob.is_brown and not blob.is_plain)))
    ]
    dots = sorted(dots, key=_ink, reverse=True)[:_MOST_DOTS]
    fits = [(_ink(four[-1]), fit) for four in combinations(dots, 4) if (fit := _fitted(four, reference))]
    if not fits:
        return f"No {reference.words} were found"
    (most_ink, best), *others = sorted(fits, key=lambda fit: -fit[0])
    if any(
        ink > _RIVAL_INK * most_ink and abs(other.px_per_mm / best.px_per_mm - 1) > 0.02
        for ink, other in others
    ):
        return "There are more than four dots in the photo that could be the reference"
    return best


def _ink(dot: Blob) -> float:
    """Rank a dot by area times contrast, since specks are small, and smudges and glare are faint."""
    return dot.area_px * dot.contrast


def _fitted(dots: tuple[Blob, ...], reference: Reference) -> FoundReference | None:
    """Fit the reference to four dots, if they are alike and form its rectangle as seen from about above."""
    corners = cv2.convexHull(np.array([dot.centre_xy for dot in dots], np.float32))[:, 0]
    areas = [dot.area_px for dot in dots]
    if len(corners) < 4 or max(areas) > _MAX_DOT_RATIO * min(areas):
        return None
    sides = np.linalg.norm(corners - np.roll(corners, -1, axis=0), axis=1)
    corners = np.roll(corners, int(sides[0] + sides[2] < sides[1] + sides[3]), axis=0)
    in_mm = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (reference.long_mm, reference.short_mm)
    px_per_mm = math.sqrt(cv2.contourArea(corners) / (reference.long_mm * reference.short_mm))
    seen, true = (np.linalg.norm(points[:, None] - points, axis=2) for points in (corners / px_per_mm, in_mm))
    if (np.abs(seen - true) > _MAX_SKEW * true).any():
        return None
    to_mm = cv2.getPerspectiveTransform(corners, in_mm.astype(np.float32))
    return FoundReference([dot.outline for dot in dots], px_per_mm, to_mm)
