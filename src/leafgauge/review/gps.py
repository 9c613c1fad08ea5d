"""Blanking the position in a photo's EXIF and XMP, without touching its pixels, date or rotation.

Every format keeps EXIF as a TIFF structure and XMP as text, so both are found by their signatures and
overwritten where they lie. No length changes, and so the container needs no rewriting.
"""

import re
import struct
import zlib
from contextlib import suppress

_TIFF_START = re.compile(rb"II[*+]\x00|MM\x00[*+]")
_XMP_POSITION = re.compile(
    rb"""[\w-]{1,20}:GPS\w{0,30}(?:\s?=\s?"([^"<]{0,99})"|\s?=\s?'([^'<]{0,99})'|>([^<]{0,99})</)""",
    re.IGNORECASE,
)
_XMP_PACKET = re.compile(rb"<rdf:RDF")
_PNG_START = b"\x89PNG\r\n\x1a\n"
_GPS_TAG = 0x8825
_VALUE_BYTES = {3: 2, 4: 4, 5: 8, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8}  # by TIFF type; the others have 1
_MOST_TAGS = 500


def without_position(content: bytearray) -> bytearray:
    """May change `content`."""
    if content.startswith(_PNG_START):
        return _png_without_position(content)
    _blank_exif(content)
    _blank_xmp(content)
    return content


def _blank_exif(content: bytearray) -> None:
    for start in [match.start() for match in _TIFF_START.finditer(content)]:
        with suppress(struct.error, OverflowError):  # the signature was there by chance
            _Tiff(content, start).blank_position()


def _blank_xmp(content: bytearray) -> None:
    end = 0
    while packet := _XMP_PACKET.search(content, end):
        if (end := content.find(b"</rdf:RDF", packet.end())) < 0:
            return
        for match in list(_XMP_POSITION.finditer(content, packet.end(), end)):
            first, last = match.span(match.lastindex or 0)
            content[first:last] = b" " * (last - first)


def _png_without_position(content: bytearray) -> bytearray:
    """Its text chunks can hold either kind compressed, so they are left out."""
    kept, at = bytearray(_PNG_START), len(_PNG_START)
    while at + 12 <= len(content):
        length, kind = struct.unpack_from(">I4s", content, at)
        chunk = content[at : at + length + 12]
        if kind == b"eXIf":
            _blank_exif(chunk)
            chunk[-4:] = struct.pack(">I", zlib.crc32(chunk[4:-4]))
        if kind not in (b"tEXt", b"zTXt", b"iTXt"):
            kept += chunk
        at += length + 12
    return kept


class _Tiff:
    def __init__(self, content: bytearray, start: int) -> None:
        self._content, self._start = content, start
        order = "<" if content[start] == ord("I") else ">"
        is_big = b"+" in content[start : start + 4]
        count, offset = "QQ" if is_big else "HI"
        self._count, self._offset = struct.Struct(order + count), struct.Struct(order + offset)
        self._entry = struct.Struct(f"{order}HH{offset}{offset}")  # tag, type, count, value or its offset

    def blank_position(self) -> None:
        (directory,) = self._offset.unpack_from(self._content, self._start + self._offset.size)
        seen = set()
        while directory and directory not in seen:  # one for each page
            seen.add(directory)
            entries = self._entries(directory)
            for tag, kind, count, value in entries:
                if tag == _GPS_TAG and count == 1 and kind in (4, 13, 16, 18):
                    self._blank_directory(value)
            end = self._start + directory + self._count.size + len(entries) * self._entry.size
            directory = self._offset.unpack_from(self._content, end)[0] if entries else 0

    def _entries(self, directory: int) -> list[tuple[int, ...]]:
        (count,) = self._count.unpack_from(self._content, self._start + directory)
        first = self._start + directory + self._count.size
        places = range(count if count <= _MOST_TAGS else 0)
        return [self._entry.unpack_from(self._content, first + n * self._entry.size) for n in places]

    def _blank_directory(self, directory: int) -> None:
        entries = self._entries(directory)
        for _, kind, count, value in entries:
            if self._offset.size < (length := count * _VALUE_BYTES.get(kind, 1)) < 1024:
                self._zero(value, length)
        self._zero(directory, self._count.size + len(entries) * self._entry.size)

    def _zero(self, offset: int, length: int) -> None:
        span = slice(self._start + offset, self._start + offset + length)
        self._content[span] = bytes(len(self._content[span]))
