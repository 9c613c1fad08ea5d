"""A copy of a photo that is upright for every tool, and has no metadata that could say where it was taken."""

import io
import re
from collections.abc import Iterator

from PIL import Image

from leafgauge.core.errors import PhotoError
from leafgauge.labels.labelled_photo import LabelledPhoto, photo_file
from leafgauge.labels.orientation import UPRIGHT, orientation_in
from leafgauge.labels.shapes import MALFORMED

_JPEG_SUFFIXES = (".jpg", ".jpeg")
_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
# Only what the picture needs is kept, so that no kind of metadata can be overlooked.
_PNG_CHUNKS = b"IHDR PLTE IDAT IEND tRNS gAMA cHRM sRGB iCCP cICP sBIT pHYs".split()
_JPEG_APPLICATIONS = {0xE0: b"JFIF\0", 0xE2: b"ICC_PROFILE\0", 0xEE: b"Adobe"}
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_JPEG_END, _JPEG_SCAN = 0xD9, 0xDA


def copy_suffix(name: str) -> str:
    """Every tool reads JPEG and PNG, and other formats become PNG without loss."""
    suffix = name[name.rfind(".") :]
    if suffix.lower() in (*_JPEG_SUFFIXES, ".png"):
        return suffix
    return ".jpg" if suffix.lower() in (".jpe", ".jfif") else ".png"


def photo_copy(photo: LabelledPhoto) -> bytes:
    """An upright JPEG or PNG keeps its pixels bit for bit."""
    file = photo_file(photo.photo_path)
    content = file.getvalue() if isinstance(file, io.BytesIO) else file.read_bytes()
    is_jpeg = copy_suffix(photo.name).lower() in _JPEG_SUFFIXES
    try:
        if content.startswith(b"\xff\xd8" if is_jpeg else _PNG_SIGNATURE) and _is_upright(content):
            return b"".join(_jpeg_parts(content) if is_jpeg else _png_parts(content))
    except MALFORMED:
        raise PhotoError(f"{photo.photo_path} is cut short or damaged. Copy it again.") from None
    pixels, copy = photo.load().photo, io.BytesIO()
    if is_jpeg:
        Image.fromarray(pixels).save(copy, "JPEG", quality=98, subsampling=0)
    else:
        Image.fromarray(pixels).save(copy, "PNG", compress_level=1)
    return copy.getvalue()


def _is_upright(content: bytes) -> bool:
    with Image.open(io.BytesIO(content), formats=["JPEG", "PNG"]) as image:
        return orientation_in(image.getexif()) == UPRIGHT


def _jpeg_parts(content: bytes) -> Iterator[bytes]:
    """Ends with the picture: phones append previews and video, each with its own metadata."""
    yield content[:2]
    position, is_scan = 2, False
    while marker := _JPEG_MARKER.search(content, position):
        start, kind = marker.start(), marker[0][1]
        if is_scan:
            yield content[position:start]
        if kind == _JPEG_END:
            yield marker[0]
            return
        position, is_scan = start + 2 + int.from_bytes(content[start + 2 : start + 4]), kind == _JPEG_SCAN
        if kind < 0xE0 or (
            kind in _JPEG_APPLICATIONS and content.startswith(_JPEG_APPLICATIONS[kind], start + 4)
        ):
            yield content[start:position]
    raise ValueError("the picture has no end")


def _png_parts(content: bytes) -> Iterator[bytes]:
    yield _PNG_SIGNATURE
    start = len(_PNG_SIGNATURE)
    while start < len(content):
        end, kind = start + 12 + int.from_bytes(content[start : start + 4]), content[start + 4 : start + 8]
        if kind in _PNG_CHUNKS:
            yield content[start:end]
        if kind == b"IEND":
            return
        start = end
    raise ValueError("the picture has no end")
