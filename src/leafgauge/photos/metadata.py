"""The day and a scanner's resolution, from a photo's tags.

Nothing else leaves this module, so no output can hold a GPS position.
"""

import math
import re
from contextlib import suppress
from datetime import date
from typing import Any

from PIL import ExifTags, Image

_Tag = ExifTags.Base
_CAMERA_TAGS = {_Tag.ExposureTime, _Tag.FNumber, _Tag.FocalLength, _Tag.ISOSpeedRatings, _Tag.LensModel}
_SCANNED = (1, 2, b"\x01", b"\x02")  # These values of FileSource mean a film or a flatbed scanner.
_SCANNER = re.compile(
    r"scan| series\b|envy|epson|perfection|silverfast|xsane|naps2|(laser|office|desk)jet|pixma"
    r"|brother|xerox|kyocera|plustek|microtek|mustek|avision|winfolia",
    re.IGNORECASE,
)
# Apps that "scan" with a phone's camera stretch the page to a paper size.
_PHONE_APP = re.compile(
    r"camscanner|(adobe|genius|swift|turbo|tiny|photo|clear) ?scan|scanner pro|lens", re.I
)
_EDITOR = re.compile(r"adobe|photoshop|lightroom|gimp|paint|affinity|pixelmator|irfan|picasa|magick", re.I)

_LOWEST_DPI = 100  # Less than this is a screen's resolution, such as 72 or 96.
_NEVER_A_DEFAULT_DPI = (400, 600, 800, 1200, 1600, 2400, 3200, 4800, 6400, 9600)
_LIKELY_SCAN_DPI = (150, 200, 300, *_NEVER_A_DEFAULT_DPI)
# These are A4, Letter, Legal, A3, Tabloid, and the whole glass of A4 and A3 flatbeds.
_PAGES_MM = ((210, 297), (215.9, 279.4), (215.9, 355.6), (297, 420), (279.4, 431.8), (216, 297), (310, 437))
_LARGEST_GLASS_MM = (330, 480)


def read_tags(image: Image.Image) -> dict[int, Any]:
    tags: dict[int, Any] = {}
    with suppress(Exception):
        exif = image.getexif()
        tags |= exif
        tags |= exif.get_ifd(ExifTags.IFD.Exif)
    return tags


def day_taken(tags: dict[int, Any]) -> str | None:
    """Return the day on which a photo was taken. DateTime is never used, since editors set it when saving."""
    for tag in (_Tag.DateTimeOriginal, _Tag.DateTimeDigitized):
        with suppress(ValueError):
            return date.fromisoformat(re.sub("[:/.]", "-", str(tags.get(tag))[:10])).isoformat()
    return None


def resolution(image: Image.Image, tags: dict[int, Any]) -> tuple[float | None, float | None]:
    """Return the stored dpi as (dpi, None) if it is surely a real scale, or (None, dpi) if it may be one.

    Cameras and editors store a resolution too, and it says nothing about the size of a leaf.
    """
    dpi = _stored_dpi(image)
    if dpi is None or _is_from_camera(tags, dpi):
        return None, None
    size_mm = sorted(side / dpi * 25.4 for side in image.size)
    is_page = any(math.dist(size_mm, page) < 1.5 for page in _PAGES_MM)
    fits_glass = all(side <= glass for side, glass in zip(size_mm, _LARGEST_GLASS_MM, strict=True))
    is_scan_value = dpi in _LIKELY_SCAN_DPI
    if _was_edited(image, tags):  # It may have been resampled, or be a photo laid out on a page.
        is_real = False
    elif _names_scanner(tags):
        is_real = True
    else:  # Some cameras store 300 too, and it stays in the header when their other tags are stripped.
        is_real = (is_page and is_scan_value) or (fits_glass and dpi in _NEVER_A_DEFAULT_DPI)
    return (dpi, None) if is_real else (None, dpi if is_scan_value and fits_glass else None)


def page_resolution(dpi: float, maker: str) -> float | None:
    """Return the dpi of a picture that fills a PDF's page, if it is a scan.

    A photo fitted to paper has an odd dpi instead of a scanner's round one.
    """
    setting = next((step for step in (round(dpi / 25) * 25, 240) if abs(step - dpi) < 0.002 * dpi), 0)
    return None if setting < _LOWEST_DPI or _PHONE_APP.search(maker) else float(setting)


def _stored_dpi(image: Image.Image) -> float | None:
    with suppress(KeyError, TypeError, ValueError):
        across, down = map(float, image.info["dpi"])
        if _LOWEST_DPI <= across < 1e5 and math.isclose(across, down, rel_tol=1e-3):
            # PNG and BMP count whole dots a metre, and some JPEGs whole dots a centimetre.
            return float(next((dpi for dpi in _LIKELY_SCAN_DPI if abs(dpi - across) < 1.3), round(across, 1)))
    return None


def _text(tags: dict[int, Any], *wanted: int) -> str:
    return " ".join(str(tags.get(tag, "")) for tag in wanted).strip(" \0")


def _names_scanner(tags: dict[int, Any]) -> bool:
    names = _text(tags, _Tag.Make, _Tag.Model, _Tag.Software)
    return tags.get(_Tag.FileSource) in _SCANNED or bool(_SCANNER.search(names))


def _is_from_camera(tags: dict[int, Any], dpi: float) -> bool:
    if tags.keys() & _CAMERA_TAGS or _PHONE_APP.search(_text(tags, _Tag.Software)):
        return True
    # No list has every scanner's name, so a device may also be known by its resolution.
    is_scanner = _names_scanner(tags) or dpi in _NEVER_A_DEFAULT_DPI
    return bool(_text(tags, _Tag.Make, _Tag.Model)) and not is_scanner


def _was_edited(image: Image.Image, tags: dict[int, Any]) -> bool:
    first_size = [tags.get(_Tag.ExifImageWidth), tags.get(_Tag.ExifImageHeight)]
    is_resized = all(first_size) and first_size not in (list(image.size), list(image.size[::-1]))
    # Editors that leave no EXIF often sign the XMP.
    xmp_tool = re.search(r"CreatorTool.{0,60}", str(image.info.get("xmp", "")))
    software = (
        f"{_text(tags, _Tag.Software)} {image.info.get('Software', '')} {xmp_tool[0] if xmp_tool else ''}"
    )
    return is_resized or bool(_EDITOR.search(software))
