"""From pixels to millimetres."""

import math
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from leafgauge.measuring.calibration.reference import parse_reference
from leafgauge.measuring.calibration.reference_finding import FoundReference, find_reference
from leafgauge.measuring.calibration.sheet import HEIGHT_MM, WIDTH_MM, Sheet, find_sheet
from leafgauge.measuring.options import MeasuringOptions
from leafgauge.measuring.regions import Region
from leafgauge.measuring.rows import ScaleSource
from leafgauge.measuring.shape import Shape, axes, centroid, perimeter
from leafgauge.photos.decode import Photo

MM_PER_INCH = 25.4

_sheets: WeakKeyDictionary[Photo, Sheet | str] = WeakKeyDictionary()
_references: WeakKeyDictionary[Photo, dict[str, FoundReference | str]] = WeakKeyDictionary()


class Lengths(NamedTuple):
    diameter_mm: float
    major_axis_mm: float
    minor_axis_mm: float
    perimeter_mm: float


@dataclass(frozen=True)
class Ruler:
    """Converts pixels to millimetres, in a photo whose pixels are all of one size."""

    source: ScaleSource
    px_per_mm: float

    def area_mm2(self, region: Region, moments: dict[str, float]) -> float:
        return moments["m00"] / self.px_per_mm**2

    def lengths(self, region: Region, moments: dict[str, float], shape: Shape) -> Lengths:
        in_px = shape.diameter_px, shape.major_axis_px, shape.minor_axis_px, shape.perimeter_px
        return Lengths(*[length / self.px_per_mm for length in in_px])


@dataclass(frozen=True)
class TiltedRuler(Ruler):
    """Converts pixels to millimetres, on a plane that is seen in perspective."""

    to_mm: np.ndarray

    def area_mm2(self, region: Region, moments: dict[str, float]) -> float:
        # A pixel covers det / w^3, with w linear in x and y. This sums that to second order about the
        # centroid.
        a, b, _ = self.to_mm[2]
        w = self.to_mm[2] @ (*centroid(region, moments), 1)
        spread = a * a * moments["mu20"] + 2 * a * b * moments["mu11"] + b * b * moments["mu02"]
        return float(abs(np.linalg.det(self.to_mm) / w**3) * (moments["m00"] + 6 * spread / w**2))

    def lengths(self, region: Region, moments: dict[str, float], shape: Shape) -> Lengths:
        stretch = _jacobian(self.to_mm, shape.x, shape.y)
        in_px = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]])
        (xx, xy), (_, yy) = (stretch @ in_px @ stretch.T / moments["m00"]).tolist()
        outlines = [cv2.perspectiveTransform(line.astype(np.float32), self.to_mm) for line in region.outlines]
        diameter = math.sqrt(4 * self.area_mm2(region, moments) / math.pi)
        return Lengths(diameter, *axes(xx, xy, yy), perimeter(outlines))


def _jacobian(to_mm: np.ndarray, x: float, y: float) -> np.ndarray:
    """Return the 2 x 2 matrix that takes a small step from the pixel (x, y) to millimetres on the sheet."""
    point = to_mm @ (x, y, 1)
    return (to_mm[:2, :2] - np.outer(point[:2] / point[2], to_mm[2, :2])) / point[2]


def sheet_in(photo: Photo) -> Sheet | str:
    """Find the marker sheet once for each photo, since both `counted` and measuring need it."""
    if photo not in _sheets:
        _sheets[photo] = find_sheet(photo.pixels)
    return _sheets[photo]


def reference_in(photo: Photo, reference: str) -> FoundReference | str:
    """Find the reference once for each photo, since both `counted` and measuring need it."""
    if reference not in (found := _references.setdefault(photo, {})):
        found[reference] = find_reference(photo.pixels, parse_reference(reference))
    return found[reference]


def find_ruler(photo: Photo, options: MeasuringOptions) -> tuple[Ruler | None, str | None]:
    """Return the photo's scale or None, and the reason if the user would expect a scale and there is none."""
    if options.reference:
        found, kind = reference_in(photo, options.reference), parse_reference(options.reference).kind
        if isinstance(found, str):
            return None, f"{found}, so there are no values in mm."
        if found.to_mm is None:
            return Ruler(kind, found.px_per_mm), None
        return TiltedRuler(kind, found.px_per_mm, found.to_mm), None
    if options.marker:
        sheet = sheet_in(photo)
        if isinstance(sheet, str):
            return None, f"{sheet}, so there are no values in mm."
        centre = sheet.in_photo(np.array([WIDTH_MM / 2, HEIGHT_MM / 2]))[0]
        px_per_mm = abs(float(np.linalg.det(_jacobian(sheet.to_mm, *centre)))) ** -0.5
        return TiltedRuler("marker", px_per_mm, sheet.to_mm), None
    if options.px_per_mm:
        return Ruler("px_per_mm", options.px_per_mm), None
    if options.dpi:
        return Ruler("dpi", options.dpi / MM_PER_INCH), None
    if photo.stored_dpi:
        return Ruler("scanner", photo.stored_dpi / MM_PER_INCH), None
    if dpi := photo.unproven_dpi:
        return None, f"The stored {dpi:g} dpi may not be a scanner's. If it is, give --dpi {dpi:g} for mm."
    return None, None
