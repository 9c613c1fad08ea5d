"""From 16-bit values to 8. Instruments store 10, 12 or 14 bits there without filling the range."""

import re
import sys
from collections.abc import Callable

import numpy as np
from PIL import ExifTags, ImageChops, ImageFile

from leafgauge.core.errors import PhotoError

_OTHER_BYTE = {";16B": ";16L", ";16L": ";16B", ";16N": ";16B" if sys.byteorder == "little" else ";16L"}
_STRIP_ROWS = 64


def _bits_used(highest: int) -> int:
    return next(bits for bits in (8, 10, 12, 14, 16) if highest < 1 << bits)


def _band_bits(highest: list[int]) -> list[int]:
    """Return the bits that each band uses. The colours share one range, and alpha may have its own."""
    return [_bits_used(max(highest[:3]) if band < 3 else value) for band, value in enumerate(highest)]


def eight_bits(values: np.ndarray) -> np.ndarray:
    """Reduce uint16 grey, RGB or RGBA to uint8, by the range that the values really use."""
    bands = values.reshape(*values.shape[:2], -1)
    narrow = np.empty(bands.shape, np.uint8)
    for band, bits in enumerate(_band_bits([int(band.max()) for band in np.moveaxis(bands, 2, 0)])):
        np.right_shift(bands[..., band], bits - 8, out=narrow[..., band], casting="unsafe")
    return narrow.reshape(values.shape)


def has_deep_colour(image: ImageFile.ImageFile) -> bool:
    """Whether the file has 16 bits a colour, of which Pillow reads the high byte. Ask before loading it."""
    if image.format == "TIFF" and image.mode in ("RGB", "RGBA"):
        return 16 in np.ravel(image.getexif().get(ExifTags.Base.BitsPerSample, 8))
    return image.format == "PNG" and any(tile.args in ("RGB;16B", "RGBA;16B") for tile in image.tile)


def load_deep_colour(image: ImageFile.ImageFile, reopen: Callable[[], ImageFile.ImageFile]) -> None:
    """Load the high bytes, and where those are nearly empty, read the file again for the low ones."""
    is_planar = image.format == "TIFF" and image.getexif().get(ExifTags.Base.PlanarConfiguration) == 2
    is_fixed_to_high_bytes = is_planar and image.tile[0].codec_name == "libtiff"
    _load_bytes(image, low=False)
    bits = _band_bits([high << 8 for _, high in np.array(image.getextrema()).tolist()])
    if bits[0] == 16:
        return
    if is_fixed_to_high_bytes:
        raise PhotoError("it holds under 16 bits in separate planes. Save it with interleaved colours")
    _load_bytes(low := reopen(), low=True)
    high_part = [min(255, value << 16 - used) for used in bits for value in range(256)]
    low_part = [value >> used - 8 for used in bits for value in range(256)]
    for top in range(0, image.height, _STRIP_ROWS):
        box = (0, top, image.width, min(top + _STRIP_ROWS, image.height))
        image.paste(ImageChops.add(image.crop(box).point(high_part), low.crop(box).point(low_part)), box)


def _load_bytes(image: ImageFile.ImageFile, *, low: bool) -> None:
    """Load the high or the low bytes. Pillow reads the low ones if it is told the opposite byte order."""
    for index, tile in enumerate(image.tile):
        layout, *others = tile.args if isinstance(tile.args, tuple) else (tile.args,)
        # Pillow takes a TIFF's uncompressed planes for 8-bit ones, and would give noise.
        if len(layout) == 1:
            layout += ";16B" if image.getexif().endian == ">" else ";16L"
        if low:
            layout = re.sub(";16[BLN]", lambda order: _OTHER_BYTE[order[0]], layout)
        image.tile[index] = tile._replace(args=(layout, *others) if others else layout)
    image.load()
