"""Model-labelled leaves from real scans: a colour rule, fitted to each scan's reference severity."""

import csv

import cv2
import numpy as np
from held_out import split_scans
from labelled import HEALTHY, LESION, labelled, without_small_holes

from leafgauge.measuring.regions import find_regions
from leafgauge.photos.decode import read_photo

ON_BLUE = ("rice", "septoria")
# These sets give no severity. Their limits of redness were chosen by looking at the overlays.
LIMITS = {"drops": -0.045, "barley": 0.005}
MIN_LEAF_SHARE = 0.05  # A region with less than this share of the largest one's area is dirt.


def redness(photo):
    """Return an index that is below 0 on green tissue, about 0 on yellow and grey, and above 0 on brown."""
    red, green, _ = cv2.split(cv2.GaussianBlur(photo.astype(np.float32), (0, 0), 0.7))
    return (red - green) / (red + green + 20)


def tissue_of(photo, name, leaf_px):
    if name not in ON_BLUE:
        return without_small_holes(photo.min(2) < 200, 400)
    red, green, blue = cv2.split(photo.astype(np.float32))
    warmth = (np.maximum(red, (red + green) / 2) - blue) / (red + green + blue + 20)
    if leaf_px is None:
        return without_small_holes(warmth > -0.2, 4000)
    is_label = (green < 0.5 * blue).view(np.uint8)
    warmth[cv2.dilate(is_label, np.ones((41, 41), np.uint8)) > 0] = -1
    return without_small_holes(warmth > np.quantile(warmth, 1 - leaf_px / warmth.size), 4000)


def labelled_scans(data, name):
    folder = data / "scans" / name
    table = folder / "reference.csv"
    known = (
        {row["photo"]: row for row in csv.DictReader(table.read_text().splitlines())}
        if table.exists()
        else {}
    )
    for path in split_scans(folder)[0]:
        photo, row = read_photo(path), known.get(path.name, {})
        tissue = tissue_of(photo, name, int(row["leaf_px"]) if "leaf_px" in row else None)
        score = redness(photo)
        # A rim pixel has some of the backdrop's colour, so it goes by the tissue inside it.
        inner = cv2.erode(tissue.view(np.uint8), np.ones((5, 5), np.uint8)).astype(np.float32)
        weight = inner + 0.01 * tissue
        inward = cv2.blur(score * weight, (7, 7)) / (cv2.blur(weight, (7, 7)) + 1e-6)
        score = np.where(inner > 0, score, inward)
        limit = LIMITS.get(name) or np.quantile(score[tissue], 1 - float(row["severity_pct"]) / 100)
        class_map = np.where(score > limit, LESION, HEALTHY).astype(np.uint8)
        # The midrib and stalk are as pale as the lesion's halo, but thin enough to remove.
        if name == "drops":
            disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (45, 45))
            class_map = cv2.morphologyEx(np.maximum(class_map * tissue, HEALTHY), cv2.MORPH_OPEN, disc)
        regions = find_regions(tissue)
        least_px = MIN_LEAF_SHARE * max(cv2.contourArea(region.outlines[0]) for region in regions)
        leaves = [region for region in regions if cv2.contourArea(region.outlines[0]) > least_px]
        numbers = np.zeros(class_map.shape, np.uint8)
        for number, region in enumerate(leaves, 1):
            cv2.fillPoly(numbers, region.outlines, (number,))
        yield path, labelled(photo, class_map * (numbers > 0), numbers)
