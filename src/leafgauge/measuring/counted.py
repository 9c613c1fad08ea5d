"""Clearing from a prediction what can't be plant: transparent pixels, the marker sheet and the reference."""

from dataclasses import replace

import cv2
import numpy as np

from leafgauge.core.prediction import Prediction
from leafgauge.measuring.calibration.reference_finding import FoundReference
from leafgauge.measuring.calibration.sheet import CHECK_BOX, MARKERS, TITLE_BOX, Sheet, corners, marker_box
from leafgauge.measuring.calibration.units import reference_in, sheet_in
from leafgauge.measuring.masks import Masks
from leafgauge.measuring.options import MeasuringOptions
from leafgauge.measuring.regions import find_regions
from leafgauge.photos.decode import Photo

_MARKER_MARGIN_MM, _PRINT_MARGIN_MM = 0.5, 4
_MOSTLY = 0.8


def counted(photo: Photo, prediction: Prediction, options: MeasuringOptions) -> Prediction:
    """Return the prediction with those parts cleared, and its leaves numbered in reading order."""
    class_map, leaf_map = prediction.class_map, prediction.leaf_map
    if photo.opaque is not None:
        class_map = class_map * photo.opaque
    if options.marker and isinstance(sheet := sheet_in(photo), Sheet):
        class_map = _without_print(class_map.copy(), sheet)
    if options.reference and isinstance(found := reference_in(photo, options.reference), FoundReference):
        class_map = _without_reference(class_map.copy(), found)
    if leaf_map is not None and class_map is not prediction.class_map:
        leaf_map = leaf_map * (class_map > 0)
    return replace(prediction, class_map=class_map, leaf_map=Masks(class_map, leaf_map).tidied().leaf_map)


def _without_print(class_map: np.ndarray, sheet: Sheet) -> np.ndarray:
    """Clear the markers that were seen, and any region that lies mostly on the sheet's print.

    Print is not cleared outright, since a leaf may lie over it.
    """

    def fill(image: np.ndarray, points_mm: np.ndarray, value: int) -> None:
        cv2.fillConvexPoly(image, np.rint(sheet.in_photo(points_mm)).astype(np.int32), (value,))

    for marker in sheet.seen:
        fill(class_map, corners(marker_box(marker), _MARKER_MARGIN_MM), 0)
    printed = np.zeros(class_map.shape, np.uint8)
    for box in (TITLE_BOX, CHECK_BOX, *map(marker_box, MARKERS)):
        fill(printed, corners(box, _PRINT_MARGIN_MM), 1)
    return _without_regions_on(printed, class_map)


def _without_reference(class_map: np.ndarray, reference: FoundReference) -> np.ndarray:
    covered = np.zeros(class_map.shape, np.uint8)
    cv2.fillPoly(covered, reference.outlines, (1,))
    margin_px = 2 + len(reference.outlines[0]) // 20
    cv2.polylines(covered, reference.outlines, True, (1,), 2 * margin_px)
    return cv2.fillPoly(_without_regions_on(covered, class_map), reference.outlines, (0,))


def _without_regions_on(covered: np.ndarray, class_map: np.ndarray) -> np.ndarray:
    for region in find_regions(class_map):
        mask = region.mask()
        if cv2.mean(region.crop(covered), mask)[0] > _MOSTLY:
            region.crop(class_map)[mask.view(bool)] = 0
    return class_map
