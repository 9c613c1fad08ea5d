"""The printed marker sheet: its layout, and where it lies in a photo.

One layout, centred on the page, fits both A4 and Letter, so a photo need not say which it shows.
Positions are in millimetres from the layout's top left corner.
"""

from dataclasses import dataclass

import cv2
import numpy as np

WIDTH_MM, HEIGHT_MM = 186, 254
MARKER_MM = 16
CHECK_MM = 100
_RIGHT, _BOTTOM = WIDTH_MM - MARKER_MM, HEIGHT_MM - MARKER_MM
# These are the markers' top left corners, by ArUco id. The ids are high, since other people's markers mostly
# start at 0.
MARKERS = dict(enumerate(((x, _BOTTOM * row / 4) for row in range(5) for x in (0, _RIGHT)), 231))
# The other print lies in these boxes, given as left, top, right and bottom.
TITLE_BOX = (26, 0, WIDTH_MM - 26, 12)
CHECK_BOX = (26, HEIGHT_MM - 12, WIDTH_MM - 26, HEIGHT_MM)

_SEARCH_SIDE_PX = 2000
_MAX_ERROR_MM = 1.5
# The markers seen must span this area, since those along one edge say too little about the tilt.
_MIN_SPAN_MM2 = 0.2 * WIDTH_MM * HEIGHT_MM


def dictionary() -> cv2.aruco.Dictionary:
    return cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_5X5_250)


def marker_box(marker: int) -> tuple[float, float, float, float]:
    x, y = MARKERS[marker]
    return x, y, x + MARKER_MM, y + MARKER_MM


def corners(box: tuple[float, float, float, float], margin: float = 0) -> np.ndarray:
    """Return a box's corners clockwise from the top left, as ArUco gives them."""
    left, top, right, bottom = np.add(box, (-margin, -margin, margin, margin))
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], float)


@dataclass(frozen=True)
class Sheet:
    to_mm: np.ndarray  # A 3 x 3 homography from photo pixels.
    seen: tuple[int, ...]  # The ids of the markers that nothing covers.

    def in_photo(self, points_mm: np.ndarray) -> np.ndarray:
        return cv2.perspectiveTransform(points_mm.reshape(-1, 1, 2), np.linalg.inv(self.to_mm))[:, 0]


def find_sheet(pixels: np.ndarray) -> Sheet | str:
    """Return the sheet, or a sentence that says why it can't be used."""
    seen = _find_markers(pixels)
    if not seen:
        return "No marker sheet was found"
    if len(dict(seen)) < len(seen):
        return "There are several marker sheets in the photo"
    in_px = np.array([found for _, found in seen])
    in_mm = np.array([corners(marker_box(marker)) for marker, _ in seen])
    if len(seen) < 3 or not _spans_sheet(in_mm):
        return f"Too little of the marker sheet shows ({len(seen)} of {len(MARKERS)} markers)"
    to_mm, errors_mm = _fit(in_px, in_mm)
    if errors_mm.max() > _MAX_ERROR_MM and len(seen) >= 6:
        # A dark leaf that touches a marker moves its corner, so one marker may be left out.
        others = np.arange(len(seen)) != errors_mm.argmax()
        if _spans_sheet(in_mm[others]):
            to_mm, errors_mm = _fit(in_px[others], in_mm[others])
    if errors_mm.max() > _MAX_ERROR_MM:
        return "The marker sheet is not flat, or the lens bends it"
    return Sheet(to_mm, tuple(marker for marker, _ in seen))


def _spans_sheet(in_mm: np.ndarray) -> bool:
    return cv2.contourArea(cv2.convexHull(in_mm.reshape(-1, 2).astype(np.float32))) >= _MIN_SPAN_MM2


def _fit(in_px: np.ndarray, in_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fit the homography to corners of shape (markers, 4, 2). Return it and each marker's error in mm."""
    to_mm, _ = cv2.findHomography(in_px.reshape(-1, 2), in_mm.reshape(-1, 2))
    return to_mm, np.linalg.norm(cv2.perspectiveTransform(in_px, to_mm) - in_mm, axis=2).max(axis=1)


def _find_markers(pixels: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """Return each marker's id and corners.

    The search runs on a reduced copy, in which half a pixel is still under a thousandth of the sheet.
    """
    step = -(-max(pixels.shape[:2]) // _SEARCH_SIDE_PX)
    height, width = pixels.shape[0] // step, pixels.shape[1] // step
    if not (height and width):
        return []
    grey = cv2.cvtColor(pixels[: height * step, : width * step], cv2.COLOR_RGB2GRAY)
    grey = cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA)
    settings = cv2.aruco.DetectorParameters()
    settings.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    found, ids, _ = cv2.aruco.ArucoDetector(dictionary(), settings).detectMarkers(grey)
    return [
        (int(marker), (points.reshape(4, 2).astype(float) + 0.5) * step - 0.5)
        for marker, points in zip([] if ids is None else ids.ravel().tolist(), found, strict=True)
        if marker in MARKERS
    ]
