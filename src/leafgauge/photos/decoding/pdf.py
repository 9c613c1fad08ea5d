"""The pages of a scanner's PDF, each drawn at the resolution of its scan."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from leafgauge.core.errors import PhotoError
from leafgauge.photos.metadata import page_resolution

PDF_START = b"%PDF-"
_POINTS_PER_INCH = 72
_WHOLE_PAGE = 0.9
# A picture under this share of the largest one's area is ignored, since a logo or a signature may be far
# finer than the scan.
_STAMP_SHARE = 0.1
_PDFIUM_LOCK = threading.Lock()  # PDFium must never be called from two threads at once.


@contextmanager
def _document(path: Path) -> Iterator[Any]:
    import pypdfium2

    with _PDFIUM_LOCK:
        try:
            with pypdfium2.PdfDocument(path) as document:
                yield document
        except pypdfium2.PdfiumError:
            raise PhotoError("the PDF is damaged or locked. Save it again, unlocked") from None


def pdf_page_count(path: Path) -> int:
    with _document(path) as document:
        return len(document)


def read_page(path: Path, page: int | None, admit: Callable[[int], None]) -> tuple[np.ndarray, float | None]:
    """Return a page's RGB pixels, and their dpi if it is a real scale.

    `admit` is told the pixel count first.
    """
    with _document(path) as document:
        if page is None and len(document) > 1:
            raise PhotoError("it is a PDF of several pages. To measure each, end its name in .pdf")
        number = (page or 1) - 1
        px_per_point, is_scan = _scan_scale(document[number])
        width, height = document.get_page_size(number)
        maker = " ".join(map(document.get_metadata_value, ("Creator", "Producer")))
    # This may wait for memory, so it is called outside the lock.
    admit(round(width * px_per_point) * round(height * px_per_point))
    with _document(path) as document:
        # PDFium rounds the size up, and one pixel too many would resample the whole scan.
        scale = px_per_point - 0.25 / max(width, height)
        bitmap = document[number].render(scale=scale, rev_byteorder=True, draw_annots=False)
        pixels = bitmap.to_numpy()[..., :3].copy()
        bitmap.close()
    return pixels, page_resolution(px_per_point * _POINTS_PER_INCH, maker) if is_scan else None


def _scan_scale(page: Any) -> tuple[float, bool]:
    """Return the finest picture's pixels per point, and whether pictures fill the page, as in a scan."""
    import pypdfium2

    pictures, has_text = [], False
    for item in page.get_objects():
        has_text |= item.type == pypdfium2.raw.FPDF_PAGEOBJ_TEXT
        if isinstance(item, pypdfium2.PdfImage):
            matrix, outer = item.get_matrix(), item
            while outer := outer.container:
                matrix = matrix.multiply(outer.get_matrix())
            if covered := abs(matrix.a * matrix.d - matrix.b * matrix.c):
                pictures.append((covered, math.sqrt(math.prod(item.get_px_size()) / covered)))
    is_scan = sum(area for area, _ in pictures) >= _WHOLE_PAGE * math.prod(page.get_size())
    if not pictures or (has_text and not is_scan):
        raise PhotoError("it is a document, not a scan. Save any photos in it as files of their own")
    least_area = _STAMP_SHARE * max(pictures)[0]
    return max(scale for area, scale in pictures if area >= least_area), is_scan
