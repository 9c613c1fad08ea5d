"""Reading a mask file as a class map."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.class_file import COLOUR, Legend, value_text
from leafgauge.labels.pairing import first_of
from leafgauge.labels.shapes import MALFORMED
from leafgauge.labels.two_tone import WHITE, blurred, is_black_and_white, is_jpeg, sharpened

MASK_SUFFIXES = frozenset({".png", ".tif", ".tiff", ".bmp", ".gif", ".jpg", ".jpeg"})


def mask_size(path: Path) -> tuple[int, int]:
    with opened_mask(path) as image:
        return image.size


def check_fit(path: Path, photo_path: Path, photo_wh: tuple[int, int]) -> None:
    """Refuse a mask that isn't the size of its photo as displayed. Reads only the header."""
    if (size := mask_size(path)) != photo_wh:
        turned = size == photo_wh[::-1]
        advice = "Turn the mask to match the photo" if turned else "Save the mask at the photo's size"
        raise LeafgaugeError(
            f"{path} is {size[0]} x {size[1]} px, but {photo_path} is {photo_wh[0]} x {photo_wh[1]} px"
            f"{' as displayed (after any EXIF rotation)' if turned else ''}. {advice}."
        )


def read_mask(path: Path, legend: Legend) -> np.ndarray:
    """(H, W) uint8 indices into `legend.classes.names`."""
    is_binary = len(legend.values) == 2
    with opened_mask(path) as image:
        if is_jpeg(image) and not is_binary:
            raise blurred(path)
        values = mask_values(image, path, legend)
    present = values_in(values)
    if unknown := [value for value in present if value not in legend.values]:
        # With one kind of lesion on black, white or one colour can only mean that.
        if (
            is_binary
            and legend.values[0] == 0
            and (legend.values[1] == WHITE or legend.values[1] not in present)
        ):
            if max(present) >= COLOUR and len(set(present) - {0}) == 1:
                return (values > 0).astype(np.uint8)
            if is_black_and_white(values, present):
                return (values > WHITE // 2).astype(np.uint8)
        listed = first_of(map(value_text, unknown), 5)
        raise LeafgaugeError(
            f"{path} holds {'colours' if max(unknown) >= COLOUR else 'values'} that {legend.path} doesn't "
            f'name: {listed}. Name them there, as in "{value_text(unknown[-1])}": "rust", or save the mask '
            "with class numbers only and no smoothing."
        )
    indices = np.array([legend.values.index(value) for value in present], np.uint8)
    if values.dtype != np.uint8:
        return indices[np.searchsorted(present, values)]
    table = np.zeros(256, np.uint8)
    table[present] = indices
    return cv2.LUT(values, table)


@contextmanager
def opened_mask(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path, formats=("PNG", "TIFF", "BMP", "GIF", "JPEG", "WEBP")) as image:
            yield image
    except MALFORMED as error:
        raise LeafgaugeError(f"{path} can't be read as a mask ({error}). Export it again.") from None


def mask_values(image: Image.Image, path: Path, legend: Legend | None) -> np.ndarray:
    """(H, W) numbers, or colours as `colour_value` codes them."""
    if is_jpeg(image):
        return sharpened(image, path)
    if image.mode == "1":
        white = WHITE if legend is None else max(legend.values) if len(legend.values) == 2 else 1
        return np.asarray(image).astype(bool) * np.array(white, np.min_scalar_type(white))
    if image.mode == "P" and legend and not legend.has_colours:
        return _palette_values(image, legend)
    if len(image.getbands()) == 1 and image.mode != "P":
        values = np.asarray(image)
        if values.dtype.kind != "u" and not ((values >= 0) & (values < 2**16) & (values % 1 == 0)).all():
            raise LeafgaugeError(f"{path} holds fractions or values out of range. Save class numbers in it.")
        return values if values.dtype == np.uint8 else values.astype(np.uint16)
    # Pillow keeps only the high byte of 16-bit channels, which would turn every class into 0.
    if any(";16" in str(tile.args) for tile in getattr(image, "tile", ())):
        raise LeafgaugeError(f"{path} has several 16-bit channels. Save it as a greyscale PNG.")
    red, green, blue, alpha = cv2.split(np.asarray(image.convert("RGBA")))
    visible = alpha > 0
    coloured = ((red != green) | (red != blue)) & visible
    if visible.any() and not (visible.all() or coloured.any() or red[visible].any()):
        raise LeafgaugeError(
            f"{path} holds only transparency, not class numbers. Save it as a greyscale or palette PNG."
        )
    background = legend.values[0] if legend else 0
    values = red.astype(np.uint32 if coloured.any() or background > WHITE else np.uint8)
    if coloured.any():
        values[coloured] = (
            COLOUR | values[coloured] << 16 | green[coloured].astype(np.uint32) << 8 | blue[coloured]
        )
    values[~visible] = background
    return values


def values_in(values: np.ndarray) -> list[int]:
    """In rising order."""
    if values.dtype == np.uint8:
        return np.flatnonzero(cv2.calcHist([values], [0], None, [256], [0, 256])).tolist()
    flat = values.ravel()  # masks are long runs, and sorting only their starts is far quicker
    return np.unique(np.append(flat[1:][flat[1:] != flat[:-1]], flat[0])).tolist()


def _palette_values(image: Image.Image, legend: Legend) -> np.ndarray:
    """The indices, unless this is a grey mask that an optimiser has packed into a palette of its greys."""
    indices = np.asarray(image)
    palette = np.array(image.getpalette() or [], np.uint8).reshape(-1, 3)
    used = np.flatnonzero(image.histogram())
    if used.max() < len(palette):
        colours = palette[used]
        known = (*legend.values, WHITE) if len(legend.values) == 2 else legend.values
        if (colours == colours[:, :1]).all() and np.isin(colours[:, 0], known).all():
            distinct = len(set(colours[:, 0])) == len(used)
            return palette[:, 0][indices] if distinct else indices
    return indices
