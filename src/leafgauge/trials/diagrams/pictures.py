"""One leaf's picture, and the printed page of a set."""

from collections.abc import Sequence

import cv2
import numpy as np
from matplotlib.figure import Figure

from leafgauge.core.classes import LEAF
from leafgauge.measuring.regions import Region

# Far apart in lightness, so that they differ in grey print and to any eye.
_PALETTE = np.array([(255, 255, 255), (166, 206, 140), *[(84, 48, 20)] * 254], np.uint8)
_LONG_SIDE_PX = 1200
_PAGE_INCHES = (8.27, 11.0)  # This fits both A4 and US Letter.


def leaf_picture(class_map: np.ndarray, leaf: Region, photo: np.ndarray | None) -> np.ndarray:
    """The leaf alone on white, with its long axis upright: in two colours, or from the photo."""
    mask = leaf.mask()
    pixels = _PALETTE[leaf.crop(class_map)] if photo is None else leaf.crop(photo).copy()
    pixels[mask == 0] = 255
    zoom = _LONG_SIDE_PX / max(mask.shape)
    size = (max(1, round(leaf.width * zoom)), max(1, round(leaf.height * zoom)))
    pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR)
    moments = cv2.moments(mask, binaryImage=True)
    lean = np.degrees(np.arctan2(-2 * moments["mu11"], moments["mu02"] - moments["mu20"])) / 2
    turn = cv2.getRotationMatrix2D((0, 0), lean, 1)
    outline = cv2.transform((np.concatenate(leaf.outer_outlines) - (leaf.x, leaf.y) + 0.5) * zoom, turn)[:, 0]
    margin = 4 + zoom
    turn[:, 2] = margin - outline.min(axis=0)
    width, height = np.ceil(np.ptp(outline, axis=0) + 2 * margin).astype(int).tolist()
    return cv2.warpAffine(pixels, turn, (width, height), borderValue=(255, 255, 255))


def drawn_severity(class_map: np.ndarray, leaf: Region) -> float:
    classes = leaf.crop(class_map)[leaf.mask() > 0]
    return 100 * np.count_nonzero(classes > LEAF) / len(classes)


def percent_label(severity: float) -> str:
    return f"{severity:.1g} %" if 0 < severity < 0.1 else f"{severity:.1f} %"


def set_page(pictures: Sequence[np.ndarray], severities: Sequence[float], title: str) -> Figure:
    count = len(pictures)
    shape = float(np.median([picture.shape[1] / picture.shape[0] for picture in pictures]))
    # The grid in which such leaves come out largest: one row of cereal leaves, three of tomato.
    columns = max(range(1, count + 1), key=lambda n: min(7.4 / n / shape, 9.4 / -(-count // n) - 0.45))
    rows = -(-count // columns)
    figure = Figure(figsize=_PAGE_INCHES)
    grid = figure.add_gridspec(rows, columns, left=0.06, right=0.94, top=0.91, bottom=0.1, hspace=0.08 * rows)
    for place, (picture, severity) in enumerate(zip(pictures, severities, strict=True)):
        axes = figure.add_subplot(grid[place], anchor="S", frame_on=False, xticks=[], yticks=[])
        axes.imshow(picture)
        axes.set_xlabel(percent_label(severity), fontsize=min(15, 110 / columns), fontweight="bold")
    figure.suptitle(title, y=0.955, fontsize=16)
    footer = "Each figure is the lesions' share of that leaf's area. Leaves are not to one scale."
    figure.text(0.5, 0.035, footer, ha="center", color="#444444")
    return figure
