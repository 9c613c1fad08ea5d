"""From the colours of an image's ICC profile to sRGB."""

import io
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

_REMEMBERED_FROM_PX = 2_000_000


def rgbx(image: Image.Image) -> np.ndarray:
    """Return an RGB image as (H, W, 4), with the spare byte that Pillow keeps, since dropping it is slow."""
    return np.frombuffer(image.tobytes("raw", "RGBX"), np.uint8).reshape(image.height, image.width, 4)


def srgb_reader(image: Image.Image) -> Callable[[Image.Image], np.ndarray]:
    """Return a function that converts a part of the image to sRGB, laid out as by `rgbx`."""
    mode = "CMYK" if image.mode == "CMYK" else "RGB"
    transform = _transform(image.info.get("icc_profile"), mode)
    if transform is None:
        return lambda part: rgbx(_in_mode(part, "RGB"))
    if mode == "RGB" and image.width * image.height >= _REMEMBERED_FROM_PX:
        return partial(_looked_up, transform, np.zeros(1 << 24, "<u4"))
    return lambda part: rgbx(transform.apply(_in_mode(part, mode)))


def _in_mode(image: Image.Image, mode: str) -> Image.Image:
    return image if image.mode == mode else image.convert(mode)


def _looked_up(transform: "ImageCmsTransform", known: np.ndarray, part: Image.Image) -> np.ndarray:
    """Convert colours through the cache `known`, since a photo has far fewer colours than pixels."""
    colours = rgbx(_in_mode(part, "RGB")).view("<u4").ravel() & 0xFFFFFF
    values = known.take(colours)
    if len(new := np.flatnonzero(values == 0)):
        row = Image.frombytes("RGB", (len(new), 1), colours[new].astype("<u4").tobytes(), "raw", "RGBX")
        known[colours[new]] = values[new] = rgbx(transform.apply(row)).view("<u4").ravel() | 0xFF000000
    return values.view(np.uint8).reshape(part.height, part.width, 4)


@lru_cache(maxsize=8)
def _transform(icc_profile: bytes | None, mode: str) -> "ImageCmsTransform | None":
    """Build the transform to sRGB, or return None if none is needed or the profile is unusable."""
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
    """Try the transform on some colours.

    A profile's name won't tell, since linear ones are called sRGB too.
    """
    colours = (np.indices((6, 6, 6)).T.reshape(1, -1, 3) * 40 + 30).astype(np.uint8)
    return not np.allclose(np.asarray(transform.apply(Image.fromarray(colours))), colours, atol=2)
