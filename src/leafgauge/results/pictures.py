"""Masks and overlays as the bytes of their files."""

import io
import zlib
from collections.abc import Sequence
from itertools import chain
from typing import IO

import cv2
import numpy as np
from PIL import Image, PngImagePlugin

from leafgauge.core.classes import Classes
from leafgauge.results.colours import Colour, class_colours

_FULL_COLOUR = (cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)  # for thin lines
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 85, *_FULL_COLOUR)


def mask_png(class_map: np.ndarray, classes: Classes) -> bytes:
    """A palette PNG: its values are the class indices, and it shows in the classes' colours."""
    return palette_png(class_map, class_colours(classes))


def palette_png(indices: np.ndarray, colours: Sequence[Colour]) -> bytes:
    palette = bytes(chain.from_iterable(colours))
    if len(colours) > 4:  # Pillow goes by the palette's length, and takes twice as long for 4 bits as for 8
        palette = palette.ljust(3 * 17, b"\0")
    image, file = Image.fromarray(indices), io.BytesIO()
    image.putpalette(palette)
    image.save(file, "PNG", compress_type=zlib.Z_RLE)  # a mask is all runs
    return file.getvalue()


def read_mask(file: str | IO[bytes]) -> np.ndarray:
    # `Image.open` has a limit on size, which a scan may pass.
    with PngImagePlugin.PngImageFile(file) as image:
        return np.array(image)


def overlay_jpeg(overlay: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(overlay, cv2.COLOR_RGB2BGR), _JPEG)[1].tobytes()
