"""A page of photos with their labels outlined, on which a misread label shows at a glance."""

import colorsys
from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.threads import in_threads
from leafgauge.labels.labelled_photo import LabelledPhoto

SHEET_PHOTOS = 24
_COLUMNS = 6
_CELL_PX = 256
_LINE_PX = 22
_GAP_PX = 6
_CAPTION_LETTERS = 32


def contact_sheet(photos: Sequence[LabelledPhoto], classes: Classes) -> np.ndarray:
    # Outlines take hues from cyan to magenta, which no leaf or lesion has.
    hues = np.linspace(0.88, 0.5, len(classes.diseases))
    colours = [(255, 255, 255)] * classes.first_disease
    colours += [tuple(round(255 * part) for part in colorsys.hsv_to_rgb(hue, 0.9, 1)) for hue in hues]  # type: ignore[misc]
    cells = list(in_threads(lambda photo: _cell(photo, colours), photos))
    step_x = _CELL_PX + _GAP_PX
    step_y = max((cell.height for cell in cells), default=0) + _LINE_PX + _GAP_PX
    top = -(-(len(colours) - 1) // _COLUMNS) * _LINE_PX + 2 * _GAP_PX
    sheet = Image.new("RGB", (_COLUMNS * step_x + _GAP_PX, top + -(-len(cells) // _COLUMNS) * step_y), "#222")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(13)
    for place, (name, colour) in enumerate(zip(classes.names[1:], colours[1:], strict=True)):
        x, y = _GAP_PX + place % _COLUMNS * step_x, _GAP_PX + place // _COLUMNS * _LINE_PX
        pen.rectangle((x, y + 2, x + 12, y + 14), colour)
        pen.text((x + 18, y), name[:_CAPTION_LETTERS], "white", font)
    for place, (photo, cell) in enumerate(zip(photos, cells, strict=True)):
        x, y = _GAP_PX + place % _COLUMNS * step_x, top + place // _COLUMNS * step_y
        sheet.paste(cell, (x, y))
        pen.text((x, y + cell.height + 2), photo.name[-_CAPTION_LETTERS:].replace("\n", " "), "#ccc", font)
    return np.array(sheet)


def _cell(photo: LabelledPhoto, colours: Sequence[tuple[int, ...]]) -> Image.Image:
    try:
        pixels = photo.preview(_CELL_PX)
    except LeafgaugeError:  # The damaged photo is reported when training loads it.
        return Image.new("RGB", (_CELL_PX, _LINE_PX))
    class_map = photo.class_map()
    for class_id in range(1, len(colours)):
        is_leaf = class_id < photo.legend.classes.first_disease
        plane = cv2.inRange(class_map, np.array([class_id]), np.array([255 if is_leaf else class_id]))
        # Any trace of a lesion counts, so that one smaller than a pixel of the sheet still shows.
        small = cv2.resize(plane, pixels.shape[1::-1], interpolation=cv2.INTER_AREA) > (127 if is_leaf else 0)
        outlines, _ = cv2.findContours(small.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(pixels, outlines, -1, colours[class_id])
    return Image.fromarray(pixels)
