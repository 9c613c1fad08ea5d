"""Opening a photo's file as far as its header: its format, pages and size, and whether it is whole."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count, islice
from pathlib import Path
from typing import IO

from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from leafgauge.core.errors import PhotoError
from leafgauge.photos.decoding.pdf import pdf_page_count
from leafgauge.photos.decoding.tiff_bands import channel_frames, with_colour_bands
from leafgauge.photos.file_types import PDF_SUFFIX, TIFF_STARTS

MAX_PIXELS = 400_000_000  # An A4 sheet at 1200 dpi has 139 million pixels, and an A3 sheet 278 million.

# This key of an image's `info` lists the frames that are its red, green and blue.
CHANNEL_FRAMES = "channel_frames"

_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "AVIF")
_TIFF_SUFFIXES = (".tif", ".tiff")
_PREVIEW_OR_MASK = 0b101  # These are bits of a TIFF frame's NewSubfileType.
_DAMAGED = "the file is cut short or damaged ({}). Copy it again from the camera or scanner"


def _lift_pillows_limit(max_pixels: int) -> None:
    if Image.MAX_IMAGE_PIXELS is not None:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, max_pixels)


_lift_pillows_limit(MAX_PIXELS)  # Pillow would otherwise refuse large scans.


def check_size(pixels: int, max_pixels: int) -> None:
    if not 0 < pixels <= max_pixels:
        raise _too_large(max_pixels) if pixels else PhotoError("it has no pixels")


def _too_large(max_pixels: int) -> PhotoError:
    return PhotoError(
        f"it has over {max_pixels / 1e6:g} million pixels. Make it smaller, or raise --max-megapixels"
    )


@contextmanager
def decoding() -> Iterator[None]:
    """Turn the many errors of the decoders into a PhotoError."""
    try:
        yield
    except (PhotoError, MemoryError):
        raise
    except Exception as error:
        raise PhotoError(_DAMAGED.format(str(error).strip())) from None


def open_image(file: IO[bytes], page: int | None, max_pixels: int) -> ImageFile.ImageFile:
    """Open an image by its content, whatever its suffix, without decoding any pixel yet."""
    file.seek(0)
    start = file.read(12)
    if not start:
        raise PhotoError("the file is empty. Copy it again from the camera or scanner")
    formats: tuple[str, ...] = _FORMATS
    if start[4:8] == b"ftyp":
        import pi_heif

        pi_heif.register_heif_opener()
        formats = ("AVIF", "HEIF") if start[8:11] == b"avi" else ("HEIF", "AVIF")
    _lift_pillows_limit(max_pixels)
    with decoding():
        file = with_colour_bands(file) if start.startswith(TIFF_STARTS) else file
        try:
            image = Image.open(file, formats=formats)
        except Image.DecompressionBombError:
            raise _too_large(max_pixels) from None
        except UnidentifiedImageError:
            if start.startswith(TIFF_STARTS):
                raise PhotoError(
                    "it is cut short, or a kind of TIFF that can't be read, such as one of 32-bit numbers. "
                    "Save it as a plain TIFF or PNG with 8 or 16 bits a channel"
                ) from None
            raise PhotoError(
                "it is cut short, or not a JPEG, PNG, TIFF, HEIC, WebP, AVIF, BMP, GIF or PDF. "
                "Save it as one of those"
            ) from None
        if image.format == "TIFF":
            _turn_to(image, file, page)
        check_size(image.width * image.height, max_pixels)
        # A decoder reads the zeros that fill an unfinished copy as picture, so the end marker is looked for.
        if image.format in ("JPEG", "MPO") and file.read().rfind(b"\xff\xd9") < 0:
            raise PhotoError(_DAMAGED.format("it is truncated before the end of the picture"))
    return image


def page_count(path: str) -> int:
    """Count the pages of a TIFF or PDF.

    Any other file has 1, as does a damaged one, whose error comes when it is decoded.
    """
    if path.lower().endswith((*_TIFF_SUFFIXES, PDF_SUFFIX)) and Path(path).is_file():
        with suppress(Exception), Path(path).open("rb") as file:
            if not file.read(3).startswith(TIFF_STARTS):
                return max(1, pdf_page_count(Path(path)))
            with Image.open(readable := with_colour_bands(file), formats=["TIFF"]) as tiff:
                return max(1, sum(1 for _ in _page_frames(tiff, readable)))
    return 1


def _page_frames(tiff: Image.Image, file: IO[bytes]) -> Iterator[list[int]]:
    """Yield the frames of each page: one, or three if its colours are stored apart."""
    description = str(tiff.getexif().get(ExifTags.Base.ImageDescription, ""))
    if ("ImageJ=" in description or "<OME" in description) and (photos := channel_frames(file)):
        yield from photos
        return
    for frame in count():
        try:
            tiff.seek(frame)
        except EOFError:
            return
        if not tiff.getexif().get(ExifTags.Base.NewSubfileType, 0) & _PREVIEW_OR_MASK:
            yield [frame]


def _turn_to(tiff: Image.Image, file: IO[bytes], page: int | None) -> None:
    # If no page is given, all are listed, which also finds a file that is cut short.
    pages = list(islice(_page_frames(tiff, file), page)) or [[0]]
    if page is None and len(pages) > 1:
        raise PhotoError(
            "it is a TIFF of several pages. To measure each, end its name in .tif; "
            "for anything else, save each page as a file of its own"
        )
    if page and len(pages) < page:
        raise PhotoError(f"it has no page {page}")
    tiff.seek(pages[-1][0])
    if len(pages[-1]) > 1:
        tiff.info[CHANNEL_FRAMES] = pages[-1]
