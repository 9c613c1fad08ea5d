"""Blanking what may hold a position in a TIFF, HEIC, WebP or AVIF, which can't be saved again without loss.

Each keeps EXIF as a TIFF structure and XMP as text, so both are found by their signatures and overwritten
where they lie. No length changes, and so the container needs no rewriting.
"""

import re
import struct
from contextlib import suppress

_TIFF_START = re.compile(rb"II[*+]\x00|MM\x00[*+]")
_XMP_KEPT = re.compile(rb"""(tiff:Orientation|xmp:CreatorTool)(?:=["']|>)([^"'<]{1,60})""")
_EXIF_TAG, _GPS_TAG = 0x8769, 0x8825
# Free text and makers' own records: description, IPTC, Photoshop, maker note, comments, DNG.
_FREE_TAGS = {0x010E, 0x83BB, 0x8649, 0x927C, 0x9286, 0x9C9C, 0xC634}
_POINTER_TYPES = (4, 13, 16, 18)
_VALUE_BYTES = {3: 2, 4: 4, 5: 8, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8}  # by TIFF type; the others have 1
_MOST_TAGS = 500


def blank_tags(content: bytearray) -> None:
    for start in [match.start() for match in _TIFF_START.finditer(content)]:
        with suppress(struct.error, OverflowError):  # the signature was there by chance
            _Tiff(content, start).blank()
    _blank_xmp(content)


def kept_of_xmp(xmp: bytes | bytearray) -> bytes:
    return b"".join(b' %b="%b"' % pair for pair in _XMP_KEPT.findall(xmp))


def _blank_xmp(content: bytearray) -> None:
    """All but which way is up, and which editor saved it."""
    end = 0
    while (start := content.find(b"<rdf:RDF", end)) >= 0 and (end := content.find(b"</rdf:RDF", start)) >= 0:
        kept = b"<rdf:RDF%b>" % kept_of_xmp(content[start:end])
        content[start:end] = kept.ljust(end - start)[: end - start]


class _Tiff:
    def __init__(self, content: bytearray, start: int) -> None:
        self._content, self._start = content, start
        order = "<" if content[start] == ord("I") else ">"
        is_big = b"+" in content[start : start + 4]
        count, offset = "QQ" if is_big else "HI"
        self._count, self._offset = struct.Struct(order + count), struct.Struct(order + offset)
        self._entry = struct.Struct(f"{order}HH{offset}{offset}")  # tag, type, count, value or its offset

    def blank(self) -> None:
        (directory,) = self._offset.unpack_from(self._content, self._start + self._offset.size)
        seen = set()
        while directory and directory not in seen:  # one for each page
            seen.add(directory)
            entries = self._entries(directory)
            self._blank_entries(entries)
            for tag, kind, count, value in entries:
                if tag in (_EXIF_TAG, _GPS_TAG) and count == 1 and kind in _POINTER_TYPES:
                    inner = self._entries(value)
                    self._blank_entries(inner, every=tag == _GPS_TAG)
                    if tag == _GPS_TAG:
                        self._zero(value, self._count.size + len(inner) * self._entry.size)
            end = self._start + directory + self._count.size + len(entries) * self._entry.size
            directory = self._offset.unpack_from(self._content, end)[0] if entries else 0

    def _entries(self, directory: int) -> list[tuple[int, ...]]:
        (count,) = self._count.unpack_from(self._content, self._start + directory)
        first = self._start + directory + self._count.size
        places = range(count if count <= _MOST_TAGS else 0)
        return [self._entry.unpack_from(self._content, first + n * self._entry.size) for n in places]

    def _blank_entries(self, entries: list[tuple[int, ...]], *, every: bool = False) -> None:
        for tag, kind, count, value in entries:
            length = count * _VALUE_BYTES.get(kind, 1)
            is_apart = length > self._offset.size  # else the entry holds the value itself
            if (every or tag in _FREE_TAGS) and is_apart and value + length <= len(self._content):
                self._zero(value, length)

    def _zero(self, offset: int, length: int) -> None:
        span = slice(self._start + offset, self._start + offset + length)
        self._content[span] = bytes(len(self._content[span]))
