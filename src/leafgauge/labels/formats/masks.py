"""Reading a mask file as a class map."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from leafgauge.core.class_names import MAX_CLASSES
from leafgauge.core.classes import UNMARKED, Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.classes.class_file import COLOUR, Legend, colour_value, value_text
from leafgauge.labels.formats.two_tone_masks import WHITE, blurred, is_black_and_white, is_jpeg, sharpened
from leafgauge.labels.reading.photo_index import first_of
from leafgauge.labels.shapes import MALFORMED

MASK_SUFFIXES = frozenset({".png", ".tif", ".tiff", ".bmp", ".gif", ".jpg", ".jpeg"})
VOC_VOID = colour_value(224, 224, 192)  # Pascal VOC and LabelMe show the value 255 in this colour.
# Lesions that cover more of a photo's area and of its edge than this are really the background.
_SWAPPED_AREA, _SWAPPED_FRAME = 0.6, 0.9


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
    """Return (H, W) uint8 indices into `legend.classes.names`, with UNMARKED where nothing is marked."""
    is_binary = len(legend.values) == 2
    with opened_mask(path) as image:
        if is_jpeg(image) and not is_binary:
            raise blurred(path)
        values = mask_values(image, path, legend)
    present, indices = values_in(values), legend.indices
    if is_binary and not legend.further and (lesions := _two_tone(values, present, legend)) is not None:
        if not legend.is_vouched_for and len(present) > 1 and looks_swapped(lesions, legend.classes):
            raise swapped(path, legend)
        return lesions
    # A mask of white patches on black probably marks lesions, so there 255 must not be read as unmarked.
    is_white_on_black = present == [0, WHITE] and 2 * np.count_nonzero(values) < values.size
    with_void = dict.fromkeys((WHITE, VOC_VOID), UNMARKED) | indices
    if len(legend.values) < MAX_CLASSES and not is_white_on_black and with_void.keys() >= set(present):
        indices = with_void
    if unknown := [value for value in present if value not in indices]:
        listed = first_of(map(value_text, unknown), 5)
        raise LeafgaugeError(
            f"{path} holds {'colours' if max(unknown) >= COLOUR else 'values'} that {legend.path} doesn't "
            f'name: {listed}. Name them there, as in "{value_text(unknown[-1])}": "rust", or save the mask '
            "with class numbers only and no smoothing."
        )
    found = np.array([indices[value] for value in present], np.uint8)
    if values.dtype != np.uint8:
        return found[np.searchsorted(present, values)]
    table = np.zeros(256, np.uint8)
    table[present] = found
    return cv2.LUT(values, table)


def _two_tone(values: np.ndarray, present: list[int], legend: Legend) -> np.ndarray | None:
    """Read a mask of one lesion class and two tones, whatever value the legend gives that class.

    Return None if the mask is not of this kind.
    """
    background, lesion = legend.values
    if (
        lesion == 0
        and (background == WHITE or background not in present)
        and is_black_and_white(values, present)
    ):
        return (values <= WHITE // 2).astype(np.uint8)
    if background != 0 or (lesion != WHITE and lesion in present):
        return None
    if VOC_VOID != max(present) >= COLOUR and len(set(present) - {0}) == 1:
        return (values > 0).astype(np.uint8)
    return (values > WHITE // 2).astype(np.uint8) if is_black_and_white(values, present) else None


def looks_swapped(class_map: np.ndarray, classes: Classes) -> bool:
    """Whether lesions fill most of the photo and run all round its frame, as only a background does."""
    lesion = (class_map >= classes.first_disease) & (class_map != UNMARKED)
    frame = np.concatenate([lesion[0], lesion[-1], lesion[:, 0], lesion[:, -1]])
    return bool(frame.mean() > _SWAPPED_FRAME and lesion.mean() > _SWAPPED_AREA)


def swapped(path: Path, legend: Legend) -> LeafgaugeError:
    background, lesion = (value_text(legend.values[index]) for index in (0, -1))
    name = legend.classes.names[-1]
    return LeafgaugeError(
        f"{path} would be nearly all lesion, so black and white may be swapped. If {background} marks the "
        f"lesions in every mask, give --class '{background}={name}' --class '{lesion}=background'. "
        f"If the mask is right as it is, give --class '{lesion}={name}'."
    )


@contextmanager
def opened_mask(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path, formats=("PNG", "TIFF", "BMP", "GIF", "JPEG", "WEBP")) as image:
            yield image
    except MALFORMED as error:
        raise LeafgaugeError(f"{path} can't be read as a mask ({error}). Export it again.") from None


def mask_values(image: Image.Image, path: Path, legend: Legend | None) -> np.ndarray:
    """Return a mask's (H, W) values: numbers, or colours as `colour_value` packs them."""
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
    """Return the distinct values of a mask, in rising order."""
    if values.dtype == np.uint8:
        return np.flatnonzero(cv2.calcHist([values], [0], None, [256], [0, 256])).tolist()
    flat = values.ravel()  # Masks consist of long runs, and sorting only their starts is far quicker.
    return np.unique(np.append(flat[1:][flat[1:] != flat[:-1]], flat[0])).tolist()


def _palette_values(image: Image.Image, legend: Legend) -> np.ndarray:
    """Return a palette mask's indices, or its greys if a PNG optimiser made the palette from a grey mask."""
    indices = np.asarray(image)
    palette = np.array(image.getpalette() or [], np.uint8).reshape(-1, 3)
    used = np.flatnonzero(image.histogram())
    if used.max() < len(palette):
        colours = palette[used]
        known = (*legend.indices, WHITE) if len(legend.values) == 2 or len(used) > 2 else [*legend.indices]
        if (colours == colours[:, :1]).all() and np.isin(colours[:, 0], known).all():
            distinct = len(set(colours[:, 0])) == len(used)
            return palette[:, 0][indices] if distinct else indices
    return indices
