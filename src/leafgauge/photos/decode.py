"""Decoding any photo to upright 8-bit sRGB of shape (H, W, 3), so that no later code deals with formats."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageFile

from leafgauge.core.errors import PhotoError
from leafgauge.photos.decoding.bit_depth import eight_bits, has_deep_colour, load_deep_colour
from leafgauge.photos.decoding.opening import CHANNEL_FRAMES, MAX_PIXELS, check_size, decoding, open_image
from leafgauge.photos.decoding.pdf import PDF_START, read_page
from leafgauge.photos.decoding.pixels import upright_rgb
from leafgauge.photos.file_types import RAW, is_raw
from leafgauge.photos.metadata import day_taken, read_tags, resolution
from leafgauge.photos.orientation import orientation

__all__ = ["MAX_PIXELS", "Photo", "from_array", "from_image", "open_photo", "read_photo"]

# It is told the pixel count before decoding, and waits until there is enough memory.
Reserve = Callable[[int], None]


@dataclass(frozen=True, eq=False)
class Photo:
    pixels: np.ndarray  # (H, W, 3) uint8 sRGB, upright
    stored_dpi: float | None = None  # It is set only if the file shows it to be a real scale.
    taken: str | None = None  # The day on which it was taken, as an ISO date.
    opaque: np.ndarray | None = None  # It is (H, W) boolean, or None if nothing is transparent.
    unproven_dpi: float | None = None  # A stored dpi that may be a scanner's, or just an editor's default.


def open_photo(
    path: Path | str, reserve: Reserve | None = None, *, page: int | None = None, max_pixels: int = MAX_PIXELS
) -> Photo:
    """Decode a photo as a viewer displays it. `page` counts from 1, and only a file of several needs it."""
    path = Path(path)
    try:
        if path.is_fifo():  # Opening a pipe would block.
            raise PhotoError("it is not a regular file")
        if is_raw(path):  # Pillow would take its embedded preview for the photo.
            raise PhotoError(RAW)
        with path.open("rb") as file:
            if file.read(len(PDF_START)) == PDF_START:
                return _from_pdf(path, page, reserve, max_pixels)
            return _from_file(lambda: open_image(file, page, max_pixels), reserve)
    except (PhotoError, OSError) as error:
        name = f"page {page} of {path.name}" if page else path.name
        raise PhotoError(f"Can't read {name}: {getattr(error, 'strerror', None) or error}.") from None


def read_photo(path: Path | str, reserve: Reserve | None = None) -> np.ndarray:
    return open_photo(path, reserve).pixels


def from_image(image: Image.Image, reserve: Reserve | None = None, max_pixels: int = MAX_PIXELS) -> Photo:
    """Convert a PIL image, without changing it.

    Its dpi is not used, since Pillow keeps that through a resize.
    """
    check_size(image.width * image.height, max_pixels)
    _admit(image, reserve)
    with decoding():
        image.load()
    pixels, opaque = upright_rgb(image, orientation(image))
    return Photo(pixels, taken=day_taken(read_tags(image)), opaque=opaque)


def from_array(array: np.ndarray, max_pixels: int = MAX_PIXELS) -> Photo:
    """Convert an array of grey, RGB or RGBA values: uint8, uint16, or floats from 0 to 1."""
    if array.size == 0 or array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,), (4,)):
        raise PhotoError(f"an array of shape {array.shape} is no photo. Give (height, width, 3) RGB")
    check_size(array.shape[0] * array.shape[1], max_pixels)
    if array.dtype == np.uint16:
        array = eight_bits(array)
    elif array.dtype.kind == "f" and array.min() >= 0 and array.max() <= 1:
        array = np.rint(array * 255).astype(np.uint8)
    elif array.dtype != np.uint8:
        found = f"{array.dtype} values from {array.min()} to {array.max()}"
        raise PhotoError(f"the array has {found}. Give uint8, uint16, or floats from 0 to 1")
    if array.shape[2:] == (3,):
        return Photo(np.ascontiguousarray(array))
    return from_image(Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array), None, max_pixels)


def _admit(image: Image.Image, reserve: Reserve | None) -> None:
    if image.mode in ("I", "F"):
        raise PhotoError("it holds 32-bit numbers, not colours. Save it with 8 or 16 bits a channel")
    if reserve:
        reserve(image.width * image.height)


def _from_pdf(path: Path, page: int | None, reserve: Reserve | None, max_pixels: int) -> Photo:
    def admit(pixels: int) -> None:
        check_size(pixels, max_pixels)
        if reserve:
            reserve(pixels)

    return Photo(*read_page(path, page, admit))


def _merged(tiff: Image.Image, frames: list[int]) -> Image.Image:
    planes = []
    for frame in frames:
        tiff.seek(frame)
        planes.append(np.asarray(tiff))
    values = np.dstack(planes)
    return Image.fromarray(values if values.dtype == np.uint8 else eight_bits(values.astype(np.uint16)))


def _from_file(open_header: Callable[[], ImageFile.ImageFile], reserve: Reserve | None) -> Photo:
    image = open_header()
    _admit(image, reserve)
    colours: Image.Image = image
    with decoding():
        if frames := image.info.get(CHANNEL_FRAMES):
            colours = _merged(image, frames)
        elif has_deep_colour(image):
            load_deep_colour(image, open_header)
        else:
            image.load()
    tags = read_tags(image)
    stored_dpi, unproven_dpi = resolution(image, tags)
    pixels, opaque = upright_rgb(colours, orientation(image))
    return Photo(pixels, stored_dpi, day_taken(tags), opaque, unproven_dpi)
