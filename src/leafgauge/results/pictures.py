"""Masks and overlays as the bytes of their files."""

import io
import zlib
from itertools import chain
from typing import Any

import numpy as np
from PIL import Image

from leafgauge.core.classes import Classes
from leafgauge.results.colours import class_colours


def mask_png(class_map: np.ndarray, classes: Classes) -> bytes:
    """A palette PNG: its values are the class indices, and it shows in the classes' colours."""
    image = Image.fromarray(class_map)
    image.putpalette(bytes(chain.from_iterable(class_colours(classes))))
    return _encoded(image, "PNG", compress_type=zlib.Z_RLE)  # the quickest strategy, and a mask is all runs


def overlay_jpeg(overlay: np.ndarray) -> bytes:
    return _encoded(Image.fromarray(overlay), "JPEG", quality=85, subsampling=0)  # keeps thin lines' colour


def _encoded(image: Image.Image, file_format: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, file_format, **options)
    return buffer.getvalue()
