"""The parts of a JPEG or PNG file that make its picture, without any metadata."""

import re
from collections.abc import Iterator

JPEG_SIGNATURE = b"\xff\xd8"
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
# Only what the picture needs is kept, so that no kind of metadata can be overlooked.
_PNG_CHUNKS = b"IHDR PLTE IDAT IEND tRNS gAMA cHRM sRGB iCCP cICP sBIT pHYs".split()
_JPEG_APPLICATIONS = {0xE0: b"JFIF\0", 0xE2: b"ICC_PROFILE\0", 0xEE: b"Adobe"}
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_JPEG_END, _JPEG_SCAN = 0xD9, 0xDA


def jpeg_parts(content: bytes) -> Iterator[bytes]:
    """Yield a JPEG's parts up to the picture's end.

    Phones append previews and video, with metadata of their own.
    """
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


def png_parts(content: bytes) -> Iterator[bytes]:
    yield PNG_SIGNATURE
    start = len(PNG_SIGNATURE)
    while start < len(content):
        end, kind = start + 12 + int.from_bytes(content[start : start + 4]), content[start + 4 : start + 8]
        if kind in _PNG_CHUNKS:
            yield content[start:end]
        if kind == b"IEND":
            return
        start = end
    raise ValueError("the picture has no end")
