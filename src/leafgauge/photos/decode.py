"""Any photo to one form: upright, 8-bit sRGB, (H, W, 3). Nothing past here thinks of formats."""

import io
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO, TYPE_CHECKING

import numpy as np
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from leafgauge.core.errors import PhotoError

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

MAX_PIXELS = 400_000_000  # an A4 sheet at 1200 dpi has 139 million, an A3 sheet 278 million
if Image.MAX_IMAGE_PIXELS is not None:  # Pillow's own limit would refuse such scans
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)

_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "AVIF")
_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_STRIP_PX = 1 << 18
_TOO_LARGE = f"it has over {MAX_PIXELS // 10**6} million pixels. Scan it at a lower resolution, or in parts"
_DAMAGED = "the file is cut short or damaged ({}). Copy it again from the camera or scanner"


@dataclass(frozen=True, eq=False)
class Photo:
    pixels: np.ndarray  # (H, W, 3) uint8 sRGB, upright
    stored_dpi: float | None = None  # only where the file shows it to be a real scale
    taken: str | None = None  # ISO date
    opaque: np.ndarray | None = None  # (H, W) boolean; None if nothing is transparent
    unproven_dpi: float | None = None  # a stored value that may be a scanner's or an editor's default


def read_photo(path: Path | str, reserve: Callable[[int], None] | None = None) -> np.ndarray:
    """The photo as a viewer displays it. `reserve` is told the pixel count before any is decoded."""
    path = Path(path)
    try:
        if path.is_fifo():  # opening it would wait for ever
            raise PhotoError("it is not a regular file")
        with path.open("rb") as file:
            return from_image(_open(file), reserve)
    except (PhotoError, OSError) as error:
        raise PhotoError(f"Can't read {path.name}: {getattr(error, 'strerror', None) or error}.") from None


def from_image(image: Image.Image, reserve: Callable[[int], None] | None = None) -> np.ndarray:
    """The same for a PIL image, which is left as it is."""
    pixels = image.width * image.height
    if not 0 < pixels <= MAX_PIXELS:
        raise PhotoError(_TOO_LARGE if pixels else "it has no pixels")
    if image.mode in ("I", "F"):
        raise PhotoError("it holds 32-bit numbers, not colours. Save it with 8 or 16 bits a channel")
    if reserve:
        reserve(pixels)
    try:
        image.load()
    except MemoryError:
        raise
    except Exception as error:  # each decoder has its own kinds
        raise PhotoError(_DAMAGED.format(str(error).strip())) from None
    to_srgb = _srgb_transform(image.info.get("icc_profile"), "CMYK" if image.mode == "CMYK" else "RGB")
    if (turn := _TO_UPRIGHT.get(_orientation(image))) is not None:
        image = image.transpose(turn)
    # In strips, since each conversion of a whole scan would cost another copy of it.
    photo = np.empty((image.height, image.width, 3), np.uint8)
    rows = max(1, _STRIP_PX // image.width)
    for top in range(0, image.height, rows):
        box = (0, top, image.width, min(top + rows, image.height))
        photo[top : top + rows] = _rgb(image if rows >= image.height else image.crop(box), to_srgb)
    return photo


def from_array(array: np.ndarray) -> np.ndarray:
    """The same for grey, RGB or RGBA values: uint8, uint16, or floats from 0 to 1."""
    if array.size == 0 or array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,), (4,)):
        raise PhotoError(f"an array of shape {array.shape} is no photo. Give (height, width, 3) RGB")
    if array.shape[0] * array.shape[1] > MAX_PIXELS:
        raise PhotoError(_TOO_LARGE)
    if array.dtype == np.uint16:
        array = (array >> 8).astype(np.uint8)
    elif array.dtype.kind == "f" and array.min() >= 0 and array.max() <= 1:
        array = np.rint(array * 255).astype(np.uint8)
    elif array.dtype != np.uint8:
        found = f"{array.dtype} values from {array.min()} to {array.max()}"
        raise PhotoError(f"the array has {found}. Give uint8, uint16, or floats from 0 to 1")
    if array.shape[2:] == (3,):
        return np.ascontiguousarray(array)
    return from_image(Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array))


def _open(file: IO[bytes]) -> ImageFile.ImageFile:
    start = file.read(12)
    if not start:
        raise PhotoError("the file is empty. Copy it again from the camera or scanner")
    formats: tuple[str, ...] = _FORMATS
    if start[4:8] == b"ftyp":
        import pi_heif

        pi_heif.register_heif_opener()
        formats = ("AVIF", "HEIF") if start[8:11] == b"avi" else ("HEIF", "AVIF")
    try:
        image = Image.open(file, formats=formats)
        # A decoder takes the zeros that fill an unfinished copy for picture, so look for the end mark.
        if image.format == "JPEG" and file.read().rfind(b"\xff\xd9") < 0:
            raise PhotoError(_DAMAGED.format("it is truncated before the end of the picture"))
        if image.format == "TIFF" and _has_more_pages(image):
            raise PhotoError("it is a TIFF of several pages. Save each page as a file of its own")
    except (PhotoError, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise PhotoError(_TOO_LARGE) from None
    except UnidentifiedImageError:
        raise PhotoError("it is cut short, or not a JPEG, PNG, TIFF, HEIC, WebP, AVIF, BMP or GIF") from None
    except Exception as error:
        raise PhotoError(_DAMAGED.format(str(error).strip())) from None
    return image


def _has_more_pages(tiff: ImageFile.ImageFile) -> bool:
    for page in range(1, getattr(tiff, "n_frames", 1)):
        tiff.seek(page)
        if not tiff.getexif().get(ExifTags.Base.NewSubfileType, 0) & 0b101:  # not a preview or a mask
            return True
    tiff.seek(0)
    return False


def _orientation(image: Image.Image) -> int:
    with suppress(Exception):  # viewers show a photo with broken EXIF as it is stored
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    return 1


@lru_cache(maxsize=8)
def _srgb_transform(icc_profile: bytes | None, mode: str) -> "ImageCmsTransform | None":
    """None where the values are sRGB already, or the profile is of no use for them."""
    if not icc_profile:
        return None
    from PIL import ImageCms

    with suppress(OSError, TypeError, ImageCms.PyCMSError):
        profile = ImageCms.ImageCmsProfile(io.BytesIO(icc_profile))
        if not (profile.profile.profile_description or "").startswith("sRGB"):
            return ImageCms.buildTransform(profile, ImageCms.createProfile("sRGB"), mode, "RGB")
    return None


def _rgb(image: Image.Image, to_srgb: "ImageCmsTransform | None") -> np.ndarray:
    if image.mode.startswith("I;16"):  # `convert` would clip these to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    if image.mode != "RGB" and not (to_srgb and image.mode == "CMYK"):
        image = image.convert("RGB")
    return np.asarray(to_srgb.apply(image) if to_srgb else image)
