"""An uploaded photo's file without anything that says where it was taken. It measures as the original."""

import io
import struct
import zlib
from contextlib import suppress

from PIL import ExifTags, Image

from leafgauge.core.errors import PhotoError
from leafgauge.photos.metadata import orientation, read_tags
from leafgauge.photos.opening import decoding
from leafgauge.photos.stripping import JPEG_SIGNATURE, PNG_SIGNATURE, jpeg_parts, png_parts
from leafgauge.review.tag_blanking import blank_tags, kept_of_xmp

_Tag = ExifTags.Base
# What tells the day, and a scanner's resolution from a camera's.
_MAIN_TAGS = "Make Model Software XResolution YResolution ResolutionUnit"
_DETAIL_TAGS = (
    "DateTimeOriginal DateTimeDigitized FileSource ExifImageWidth ExifImageHeight "
    "ExposureTime FNumber FocalLength ISOSpeedRatings LensModel"
)
_EXIF_START = b"Exif\0\0"


def private_copy(name: str, content: bytearray) -> bytes | bytearray:
    """A JPEG or PNG keeps its picture and gets new tags. Other formats are blanked in place."""
    is_jpeg = content.startswith(JPEG_SIGNATURE)
    if not (is_jpeg or content.startswith(PNG_SIGNATURE)):
        blank_tags(content)
        return content
    try:
        with decoding(), Image.open(io.BytesIO(content), formats=["JPEG", "PNG"]) as image:
            exif, whole = _new_exif(image), bytes(content)
            parts = list(jpeg_parts(whole) if is_jpeg else png_parts(whole))
            has_header = not is_jpeg or parts[1].startswith(b"\xff\xe0")  # it must stay first
            parts.insert(1 + has_header, _jpeg_segment(exif) if is_jpeg else _png_chunk(exif))
    except PhotoError as error:
        raise PhotoError(f"Can't read {name}: {error}.") from None
    return b"".join(parts)


def _new_exif(image: Image.Image) -> bytes:
    tags = read_tags(image)
    signed = kept_of_xmp(image.info.get("xmp") or b"").decode(errors="replace")
    if software := f"{image.info.get('Software', '')} {signed}".strip():
        tags[_Tag.Software] = f"{tags.get(_Tag.Software, '')} {software}".strip()
    exif = Image.Exif()
    exif[_Tag.Orientation] = orientation(image) % 2**16
    exif.update(_writable(tags, _MAIN_TAGS))
    exif[ExifTags.IFD.Exif] = _writable(tags, _DETAIL_TAGS)
    return exif.tobytes()


def _writable(tags: dict[int, object], names: str) -> dict[int, object]:
    kept = {}
    for tag in tags.keys() & {getattr(_Tag, name) for name in names.split()}:
        with suppress(Exception):  # some cameras store a value of the wrong type
            trial = Image.Exif()
            trial[tag] = tags[tag]
            if len(trial.tobytes()) < 1000:
                kept[tag] = tags[tag]
    return kept


def _jpeg_segment(exif: bytes) -> bytes:
    return b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif


def _png_chunk(exif: bytes) -> bytes:
    chunk = b"eXIf" + exif.removeprefix(_EXIF_START)
    return struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
