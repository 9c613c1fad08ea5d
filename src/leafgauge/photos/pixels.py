"""A decoded image of any mode, depth and colour profile as upright 8-bit sRGB."""

import io
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from leafgauge.photos.depth import eight_bits

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

_STRIP_PX = 1 << 17
_TURNS = {  # by EXIF orientation
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_ON_ITS_SIDE, _LAST_ROW_FIRST = (5, 6, 7, 8), (3, 4, 6, 7)


def upright_rgb(image: Image.Image, orientation: int) -> tuple[np.ndarray, np.ndarray | None]:
    """The pixels, on white where they are transparent; and which are opaque, unless all are."""
    to_srgb = _srgb_transform(image.info.get("icc_profile"), "CMYK" if image.mode == "CMYK" else "RGB")
    if image.mode.startswith("I;16"):  # `convert` would clip these to white
        image = Image.fromarray(eight_bits(np.asarray(image)))
    shape = image.size if orientation in _ON_ITS_SIDE else image.size[::-1]
    pixels = np.empty((*shape, 3), np.uint8)
    opaque = np.empty(shape, bool) if image.has_transparency_data else None
    # In strips, since each conversion of a whole scan would cost another copy of it.
    rows = max(32, _STRIP_PX // image.width)
    for top in range(0, image.height, rows):
        bottom = min(top + rows, image.height)
        strip = image if rows >= image.height else image.crop((0, top, image.width, bottom))
        if orientation in _TURNS:
            strip = strip.transpose(_TURNS[orientation])
        span = slice(top, bottom)
        if orientation in _LAST_ROW_FIRST:
            span = slice(image.height - bottom, image.height - top)
        place = (slice(None), span) if orientation in _ON_ITS_SIDE else (span,)
        if opaque is not None:
            strip = strip.convert("RGBA")
            opaque[place] = np.asarray(strip.getchannel("A")) >= 128
            strip = Image.alpha_composite(Image.new("RGBA", strip.size, "white"), strip)
        if strip.mode != "RGB" and not (to_srgb and strip.mode == "CMYK"):
            strip = strip.convert("RGB")
        pixels[place] = np.asarray(to_srgb.apply(strip) if to_srgb else strip)
    return pixels, None if opaque is None or opaque.all() else opaque


@lru_cache(maxsize=8)
def _srgb_transform(icc_profile: bytes | None, mode: str) -> "ImageCmsTransform | None":
    """None where the values are sRGB already, or the profile is of no use for them."""
    if not icc_profile:
        return None
    from PIL import ImageCms

    with suppress(OSError, TypeError, ImageCms.PyCMSError):
        profile = ImageCms.ImageCmsProfile(io.BytesIO(icc_profile))
        transform = ImageCms.buildTransform(profile, ImageCms.createProfile("sRGB"), mode, "RGB")
        if mode == "CMYK" or _changes_colours(transform):
            return transform
    return None


def _changes_colours(transform: "ImageCmsTransform") -> bool:
    """A profile's name does not tell: linear ones are called sRGB too."""
    colours = (np.indices((6, 6, 6)).T.reshape(1, -1, 3) * 40 + 30).astype(np.uint8)
    return not np.allclose(np.asarray(transform.apply(Image.fromarray(colours))), colours, atol=2)
