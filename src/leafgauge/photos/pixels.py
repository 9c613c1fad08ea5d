"""A decoded image of any mode, depth and colour profile as upright 8-bit sRGB."""

from collections.abc import Callable

import cv2
import numpy as np
from PIL import Image

from leafgauge.photos.depth import eight_bits
from leafgauge.photos.profiles import srgb_reader

_STRIP_PX = 1 << 18
_TURNS: dict[int, Callable[[np.ndarray], np.ndarray]] = {  # by EXIF orientation
    2: lambda pixels: cv2.flip(pixels, 1),
    3: lambda pixels: cv2.flip(pixels, -1),
    4: lambda pixels: cv2.flip(pixels, 0),
    5: cv2.transpose,
    6: lambda pixels: cv2.rotate(pixels, cv2.ROTATE_90_CLOCKWISE),
    7: lambda pixels: cv2.flip(cv2.transpose(pixels), -1),
    8: lambda pixels: cv2.rotate(pixels, cv2.ROTATE_90_COUNTERCLOCKWISE),
}
_ON_ITS_SIDE, _LAST_ROW_FIRST = (5, 6, 7, 8), (3, 4, 6, 7)


def upright_rgb(image: Image.Image, orientation: int) -> tuple[np.ndarray, np.ndarray | None]:
    """The pixels, on white where they are transparent; and which are opaque, unless all are."""
    read_srgb, turn = srgb_reader(image), _TURNS.get(orientation, np.asarray)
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
        span = slice(top, bottom)
        if orientation in _LAST_ROW_FIRST:
            span = slice(image.height - bottom, image.height - top)
        place = (slice(None), span) if orientation in _ON_ITS_SIDE else (span,)
        if opaque is not None:
            strip = strip.convert("RGBA")
            opaque[place] = turn(np.asarray(strip.getchannel("A"))) >= 128
            strip = Image.alpha_composite(Image.new("RGBA", strip.size, "white"), strip)
        cv2.cvtColor(turn(read_srgb(strip)), cv2.COLOR_RGBA2RGB, pixels[place])
    return pixels, None if opaque is None or opaque.all() else opaque
