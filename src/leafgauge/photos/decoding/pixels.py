"""A decoded image of any mode, depth and colour profile as upright 8-bit sRGB."""

import cv2
import numpy as np
from PIL import Image

from leafgauge.photos.decoding.bit_depth import eight_bits
from leafgauge.photos.decoding.colour_profiles import srgb_reader
from leafgauge.photos.orientation import LAST_ROW_FIRST, ON_ITS_SIDE, turned, turned_size

_STRIP_PX = 1 << 18


def upright_rgb(image: Image.Image, orientation: int) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the pixels, laid on white where transparent, and a mask of the opaque ones (None if all are)."""
    read_srgb = srgb_reader(image)
    if image.mode.startswith("I;16"):  # Pillow's `convert` would clip these to white.
        image = Image.fromarray(eight_bits(np.asarray(image)))
    shape = turned_size(image.size, orientation)[::-1]
    pixels = np.empty((*shape, 3), np.uint8)
    opaque = np.empty(shape, bool) if image.has_transparency_data else None
    # The work is done in strips, since each conversion of a whole scan would cost another copy of it.
    rows = max(32, _STRIP_PX // image.width)
    for top in range(0, image.height, rows):
        bottom = min(top + rows, image.height)
        strip = image if rows >= image.height else image.crop((0, top, image.width, bottom))
        span = slice(top, bottom)
        if orientation in LAST_ROW_FIRST:
            span = slice(image.height - bottom, image.height - top)
        place = (slice(None), span) if orientation in ON_ITS_SIDE else (span,)
        if opaque is not None:
            strip = strip.convert("RGBA")
            opaque[place] = turned(np.asarray(strip.getchannel("A")), orientation) >= 128
            strip = Image.alpha_composite(Image.new("RGBA", strip.size, "white"), strip)
        cv2.cvtColor(turned(read_srgb(strip), orientation), cv2.COLOR_RGBA2RGB, pixels[place])
    return pixels, None if opaque is None or opaque.all() else opaque
