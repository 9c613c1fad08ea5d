"""Masks and overlays as the bytes of their files."""

import io
import zlib
from collections.abc import Sequence
from itertools import chain
from typing import IO, Any

import numpy as np
from PIL import Image, PngImagePlugin

from leafgauge.core.classes import Classes
from leafgauge.results.colours import Colour, class_colours


def mask_png(class_map: np.ndarray, classes: Classes) -> bytes:
    """A palette PNG: its values are the class indices, and it shows in the classes' colours."""
    return palette_png(class_map, class_colours(classes))


def palette_png(indices: np.ndarray, colours: Sequence[Colour]) -> bytes:
    image = Image.fromarray(indices)
    image.putpalette(bytes(chain.from_iterable(colours)))
    # A mask is all runs, and packing it into fewer bits would take as long again.
    return _encoded(image, "PNG", compress_type=zlib.Z_RLE, bits=8)


def read_mask(file: str | IO[bytes]) -> np.ndarray:
    with PngImagePlugin.PngImageFile(
        file
    ) as image:  # `Image.open` has a limit on size, which a scan may pass
        return np.array(image)


def overlay_jpeg(overlay: np.ndarray) -> bytes:
    return _encoded(Image.fromarray(overlay), "JPEG", quality=85, subsampling=0)  # keeps thin lines' colour


def _encoded(image: Image.Image, file_format: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, file_format, **options)
    return buffer.getvalue()
