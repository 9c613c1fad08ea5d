"""Scientific TIFFs, which keep a photo's colours as grey bands or as grey frames."""

import io
import logging
import re
from typing import IO, TYPE_CHECKING

import numpy as np

from leafgauge.core.errors import PhotoError
from leafgauge.photos.file_types import RAW

if TYPE_CHECKING:
    from tifffile import TiffFile, TiffPage

_GREY, _RGB, _SENSOR = 1, 2, (32803, 34892)  # These are values of TIFF's PhotometricInterpretation.
_COLOURS = ["red", "green", "blue"]

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # A damaged file gets a message of our own.


def _opened(file: IO[bytes]) -> "TiffFile":
    import tifffile

    file.seek(0)
    return tifffile.TiffFile(file, _multifile=False)


def with_colour_bands(file: IO[bytes]) -> IO[bytes]:
    """Return the file, or a copy whose tags call its three grey bands RGB, so that Pillow can decode it."""
    try:
        first = (tiff := _opened(file)).pages.first
    except Exception:  # Pillow will report a damaged file.
        return file
    is_preview = first.is_reduced and first.subifds and len(tiff.pages) == 1
    if first.is_dng or first.photometric in _SENSOR or is_preview:
        raise PhotoError(RAW)
    if first.photometric != _GREY or first.samplesperpixel < 3:
        return file
    alpha = tuple(first.extrasamples[2:])
    if len(alpha) > 1 or 0 in alpha or not _is_in_rgb_order(first):
        raise _unknown_colours(first.samplesperpixel)
    file.seek(0)
    copy = io.BytesIO(file.read())
    for page in list(_opened(copy).pages):
        if (tags := page.aspage().tags).valueof("SamplesPerPixel") == first.samplesperpixel:
            tags["PhotometricInterpretation"].overwrite(_RGB)
            if "ExtraSamples" in tags:
                tags["ExtraSamples"].overwrite(alpha)
    return copy


def _is_in_rgb_order(page: "TiffPage") -> bool:
    named = re.findall(r">\s*(red|green|blue|nir)\s*<", str(page.tags.valueof("GDAL_METADATA")).lower())
    return named[:3] in ([], _COLOURS)


def _unknown_colours(bands: int) -> PhotoError:
    return PhotoError(
        f"it has {bands} bands or channels, which are not just red, green and blue in that order. "
        "Save those three as an RGB TIFF"
    )


def channel_frames(file: IO[bytes]) -> list[list[int]]:
    """Return the red, green and blue frames of each photo in an ImageJ or OME stack of channels."""
    tiff = _opened(file)
    if tiff.pages.first.samplesperpixel > 1 or "C" not in (series := tiff.series[0]).axes:
        return []
    frames = np.arange(np.prod(series.shape[:-2])).reshape(series.shape[:-2])
    frames = np.moveaxis(frames, series.axes.index("C"), -1)
    if frames.shape[-1] != len(_COLOURS):
        raise _unknown_colours(frames.shape[-1])
    # ImageJ shows each channel through a table of colours, whose brightest entry says which it is.
    brightest = np.array([table[:, -1] for table in (tiff.imagej_metadata or {}).get("LUTs", [])])
    if brightest.shape == (3, 3) and np.ptp(brightest, axis=1).any():
        if sorted(order := brightest.argmax(axis=0)) != [0, 1, 2]:
            raise _unknown_colours(len(brightest))
        frames = frames[..., order]
    return frames.reshape(-1, len(_COLOURS)).tolist()
