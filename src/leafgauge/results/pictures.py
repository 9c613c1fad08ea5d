"""Masks and overlays as the bytes of their files."""

import io
import zlib
from collections.abc import Sequence
from itertools import chain

import cv2
import numpy as np
from PIL import Image, PngImagePlugin

from leafgauge.core.classes import Classes
from leafgauge.measuring.masks import Masks
from leafgauge.reports.colours import Colour, class_colours

# Colour is stored at full resolution, since subsampling would smear thin lines.
_FULL_COLOUR = (cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 85, *_FULL_COLOUR)


def mask_png(class_map: np.ndarray, classes: Classes) -> bytes:
    """A palette PNG: its values are the class indices, and it shows in the classes' colours."""
    return palette_png(class_map, class_colours(classes))


def palette_png(indices: np.ndarray, colours: Sequence[Colour]) -> bytes:
    palette = bytes(chain.from_iterable(colours))
    if len(colours) > 4:  # Pillow would write 4 bits for a short palette, which takes twice as long as 8.
        palette = palette.ljust(3 * 17, b"\0")
    image, file = Image.fromarray(indices), io.BytesIO()
    image.putpalette(palette)
    image.save(file, "PNG", compress_type=zlib.Z_RLE)  # A mask consists of long runs.
    return file.getvalue()


def leaf_mask_png(leaf_map: np.ndarray) -> bytes:
    """16-bit grey. OpenCV's default settings are its quickest, and suit long runs."""
    return cv2.imencode(".png", leaf_map)[1].tobytes()


def read_masks(mask: str | bytes, leaf_mask: str | bytes | None) -> Masks:
    """Each is a path, or a file's content. Raises OSError or SyntaxError for a file that is damaged."""
    class_map = read_mask(mask)
    if leaf_mask is None:
        return Masks(class_map)
    leaf_map = read_mask(leaf_mask).astype(np.uint16, copy=False)
    if not np.array_equal(leaf_map > 0, class_map > 0):
        raise OSError("its leaf mask does not fit it")
    return Masks(class_map, leaf_map)


def read_mask(file: str | bytes) -> np.ndarray:
    # `Image.open` has a limit on size, which a scan may pass.
    with PngImagePlugin.PngImageFile(io.BytesIO(file) if isinstance(file, bytes) else file) as image:
        return np.array(image)


def overlay_jpeg(overlay: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(overlay, cv2.COLOR_RGB2BGR), _JPEG)[1].tobytes()
