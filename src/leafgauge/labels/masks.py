"""Reading a mask file as a class map."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from leafgauge.core.errors import LeafgaugeError
from leafgauge.labels.class_file import MAX_VALUE, Legend


def check_fit(path: Path, photo_path: Path, photo_wh: tuple[int, int]) -> None:
    """Refuse a mask that isn't the size of its photo as displayed. Reads only the header."""
    with _opened(path) as image:
        size = image.size
    if size != photo_wh:
        turned = size == photo_wh[::-1]
        advice = "Turn the mask to match the photo" if turned else "Save the mask at the photo's size"
        raise LeafgaugeError(
            f"{path} is {size[0]} x {size[1]} px, but {photo_path} is {photo_wh[0]} x {photo_wh[1]} px"
            f"{' as displayed (after any EXIF rotation)' if turned else ''}. {advice}."
        )


def read_mask(path: Path, legend: Legend) -> np.ndarray:
    """(H, W) uint8 indices into `legend.classes.names`."""
    with _opened(path) as image:
        values = _values(image, path, legend)
    indices = np.full(MAX_VALUE + 1, -1, np.int16)
    indices[list(legend.values)] = range(len(legend.values))
    if values.dtype.kind != "u" and not np.array_equal(values, values.astype(np.uint16)):
        raise LeafgaugeError(f"{path} holds fractions or values out of range. Save class numbers in it.")
    class_map = indices[values.astype(np.uint16, copy=False)]
    if class_map.min() < 0:
        unknown = np.unique(values[class_map < 0]).astype(int).tolist()
        listed = ", ".join(map(str, unknown[:5])) + (f" and {len(unknown) - 5} more" * (len(unknown) > 5))
        raise LeafgaugeError(
            f"{path} holds values that {legend.path} doesn't name: {listed}. "
            "Name them there, or save the mask with class numbers only and no smoothing."
        )
    return class_map.astype(np.uint8)


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:
            if image.format in ("JPEG", "MPO"):
                raise LeafgaugeError(f"{path} is a JPEG, which blurs class numbers. Export masks as PNG.")
            yield image
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise LeafgaugeError(f"{path} can't be read as a mask ({error}). Export it again.") from None


def _values(image: Image.Image, path: Path, legend: Legend) -> np.ndarray:
    if image.mode == "1":
        white = max(legend.values) if len(legend.values) == 2 else 1
        return np.where(np.asarray(image), np.uint16(white), np.uint16(0))
    if image.mode == "P":
        return _palette_values(image, legend)
    if len(image.getbands()) == 1:
        return np.asarray(image)
    # Pillow keeps only the high byte of 16-bit channels, which would turn every class into 0.
    if any(";16" in str(tile.args) for tile in getattr(image, "tile", ())):
        raise LeafgaugeError(f"{path} has several 16-bit channels. Save it as a greyscale PNG.")
    red, green, blue, alpha = np.moveaxis(np.asarray(image.convert("RGBA")), 2, 0)
    visible = alpha > 0
    coloured = ((red != green) | (red != blue)) & visible
    if coloured.any() or (not visible.all() and not red[visible].any()):
        found = "colours" if coloured.any() else "only transparency"
        raise LeafgaugeError(
            f"{path} holds {found}, not class numbers. "
            f"Save it as a greyscale or palette PNG with the values of {legend.path}."
        )
    return np.where(visible, red, np.uint16(legend.values[0]))


def _palette_values(image: Image.Image, legend: Legend) -> np.ndarray:
    """The indices, unless this is a grey mask that an optimiser has packed into a palette of its greys."""
    indices = np.asarray(image)
    palette = np.array(image.getpalette() or [], np.uint8).reshape(-1, 3)
    used = np.flatnonzero(image.histogram())
    if used.max() < len(palette):
        colours = palette[used]
        if (colours == colours[:, :1]).all() and np.isin(colours[:, 0], legend.values).all():
            distinct = len(set(colours[:, 0])) == len(used)
            return palette[:, 0][indices] if distinct else indices
    return indices
