"""QR codes and barcodes in a photo, and which leaf each belongs to."""

from typing import NamedTuple

import cv2
import numpy as np

from leafgauge.measuring.regions import Region

_CLEARLY_NEARER = 0.5  # A leaf's code must lie within this share of the distance to the next code.


class Code(NamedTuple):
    text: str
    x: float  # x and y are the code's centre.
    y: float


def read_codes(pixels: np.ndarray) -> list[Code]:
    import zxingcpp

    codes = []
    for found in zxingcpp.read_barcodes(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)):
        first, last = found.position.top_left, found.position.bottom_right
        if text := found.text.strip():
            codes.append(Code(text, (first.x + last.x) / 2, (first.y + last.y) / 2))
    return codes


def photo_code(codes: list[Code]) -> str | None:
    return ";".join(sorted({code.text for code in codes})) or None


def leaf_code(codes: list[Code], leaf: Region) -> str | None:
    """Return the code nearest to a leaf.

    If two are about equally near, return None, since a wrong code would put the leaf in another plot.
    """
    by_distance = sorted(
        (max(0.0, -cv2.pointPolygonTest(outline, (code.x, code.y), True)), code.text)
        for code in codes
        for outline in leaf.outer_outlines
    )
    if not by_distance:
        return None
    nearest, text = by_distance[0]
    is_clear = all(nearest < _CLEARLY_NEARER * distance for distance, other in by_distance if other != text)
    return text if is_clear else None
