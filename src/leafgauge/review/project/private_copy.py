"""An uploaded photo without anything that could say where it was taken.

Only what is known to be picture goes into the copy, so no tag, preview, video or sound can ride along.
"""

import io
import re
import struct
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, TiffImagePlugin

from leafgauge.core.errors import PhotoError
from leafgauge.photos.decode import Photo, open_photo
from leafgauge.photos.decoding.opening import MAX_PIXELS, decoding, open_image, page_count
from leafgauge.photos.metadata import read_tags
from leafgauge.photos.orientation import orientation
from leafgauge.photos.stripping import JPEG_SIGNATURE, PNG_SIGNATURE, jpeg_parts, png_parts

_Tag = ExifTags.Base
# What tells the day, and a scanner's resolution from a camera's.
_MAIN_TAGS = "Make Model Software XResolution YResolution ResolutionUnit"
_DETAIL_TAGS = (
    "DateTimeOriginal DateTimeDigitized FileSource ExifImageWidth ExifImageHeight "
    "ExposureTime FNumber FocalLength ISOSpeedRatings LensModel"
)
_XMP_EDITOR = re.compile(rb"""CreatorTool(?:=["']|>)([^"'<]{1,60})""")
_EXIF_START = b"Exif\0\0"
_FAINT = 127  # This is the highest alpha that counts as transparent.
_SCANNED = 2  # This value of the FileSource tag means a scanner.
_ROW_DIFFERENCES = 2  # Without this value of the Predictor tag, a photo hardly compresses.


def private_copy(name: str, content: bytes) -> bytes:
    """A JPEG or PNG keeps its coded picture. Any other format is decoded, and becomes a lossless TIFF."""
    if not content.startswith((JPEG_SIGNATURE, PNG_SIGNATURE)):
        with tempfile.TemporaryDirectory() as folder:
            (original := Path(folder, Path(name).name)).write_bytes(content)
            return _as_tiff(original)
    is_jpeg = content.startswith(JPEG_SIGNATURE)
    try:
        with decoding(), Image.open(io.BytesIO(content), formats=["JPEG", "PNG"]) as image:
            exif = _new_exif(image)
            parts = list(jpeg_parts(content) if is_jpeg else png_parts(content))
            # A JFIF or PNG header must stay ahead of the EXIF data.
            has_header = not is_jpeg or parts[1].startswith(b"\xff\xe0")
            parts.insert(1 + has_header, _jpeg_segment(exif) if is_jpeg else _png_chunk(exif))
    except PhotoError as error:
        raise PhotoError(f"Can't read {name}: {error}.") from None
    return b"".join(parts)


def _as_tiff(original: Path) -> bytes:
    copy, pages = io.BytesIO(), page_count(str(original))
    with TiffImagePlugin.AppendingTiffWriter(copy) as tiff, original.open("rb") as file:
        for page in range(1, pages + 1) if pages > 1 else [None]:
            photo = open_photo(original, page=page)
            tags = _tiff_tags(photo, _tags_of(open_image(file, page, MAX_PIXELS)))
            _as_image(photo).save(tiff, "TIFF", compression="tiff_lzw", tiffinfo=tags)
            tiff.newFrame()
    return copy.getvalue()


def _as_image(photo: Photo) -> Image.Image:
    """Return an image that decodes to the same photo, even in a cut-out's soft edge, which sets outlines."""
    if photo.opaque is None:
        return Image.fromarray(photo.pixels)
    untinted = np.rint(255 - (255 - np.arange(256)) * 255 / _FAINT).clip(0).astype(np.uint8)
    faint = ~photo.opaque & (photo.pixels.min(axis=2) < 255)
    values = np.dstack([photo.pixels, photo.opaque * np.uint8(255)])
    values[faint, :3], values[faint, 3] = untinted[photo.pixels[faint]], _FAINT
    return Image.fromarray(values)


def _tiff_tags(photo: Photo, tags: dict[int, Any]) -> dict[int, Any]:
    kept: dict[int, Any] = {_Tag.Predictor: _ROW_DIFFERENCES}
    if photo.taken:
        kept[_Tag.DateTimeOriginal] = f"{photo.taken.replace('-', ':')} 00:00:00"
    if dpi := photo.stored_dpi or photo.unproven_dpi:
        kept |= {_Tag.XResolution: dpi, _Tag.YResolution: dpi, _Tag.ResolutionUnit: 2}  # Unit 2 is the inch.
    if photo.stored_dpi:
        kept[_Tag.FileSource] = _SCANNED
    elif photo.unproven_dpi:  # These tags may be why the resolution is doubted, so the copy keeps them.
        kept[_Tag.Software] = str(tags.get(_Tag.Software, ""))
        kept |= {tag: tags[tag] for tag in tags.keys() & {_Tag.ExifImageWidth, _Tag.ExifImageHeight}}
    return kept


def _tags_of(image: Image.Image) -> dict[int, Any]:
    """Return the image's tags, with any editor that its other metadata names added to Software."""
    tags = read_tags(image)
    signed = (name.decode(errors="replace") for name in _XMP_EDITOR.findall(image.info.get("xmp") or b""))
    if editors := " ".join([image.info.get("Software", ""), *signed]).strip():
        tags[_Tag.Software] = f"{tags.get(_Tag.Software, '')} {editors}".strip()
    return tags


def _new_exif(image: Image.Image) -> bytes:
    tags, exif = _tags_of(image), Image.Exif()
    exif[_Tag.Orientation] = orientation(image)
    exif.update(_writable(tags, _MAIN_TAGS))
    exif[ExifTags.IFD.Exif] = _writable(tags, _DETAIL_TAGS)
    return exif.tobytes()


def _writable(tags: dict[int, object], names: str) -> dict[int, object]:
    kept = {}
    for tag in tags.keys() & {getattr(_Tag, name) for name in names.split()}:
        with suppress(Exception):  # Some cameras store a value of the wrong type.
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
