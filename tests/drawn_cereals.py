"""A 600 dpi scan of cereal leaves, 250 x 12 mm, with pustules of 0.5 mm."""

import cv2
import numpy as np

DPI = 600
PX_PER_MM = DPI / 25.4


def cereal_scan(pustules, seed=0, green=(70, 130, 55), rust=(170, 85, 25)):
    """A leaf for each count in `pustules`. Gives the scan, and each leaf's area and lesion area in pixels."""
    rng, (length, width) = np.random.default_rng(seed), (round(mm * PX_PER_MM) for mm in (250, 12))
    scan, areas = np.full((2 * width * len(pustules) + width, length + 400, 3), 250, np.uint8), []
    for number, count in enumerate(pustules):
        labels = np.zeros((width, length), np.uint8)
        tip = length - 3 * width
        cv2.fillPoly(
            labels, [np.array([(0, 0), (tip, 0), (length, width // 2), (tip, width), (0, width)])], 1
        )
        cells = np.argwhere(np.ones((width // 40 - 1, tip // 40 - 1)))
        for y, x in 40 * (cells[rng.choice(len(cells), count, replace=False)] + 1) + rng.integers(
            -8, 9, (count, 2)
        ):
            cv2.circle(labels, (int(x), int(y)), round(0.25 * PX_PER_MM), 2, -1)
        top = width + 2 * width * number
        scan[top : top + width, 200:-200] = np.uint8([(250, 250, 250), green, rust])[labels]
        areas.append((np.count_nonzero(labels), np.count_nonzero(labels == 2)))
    return cv2.add(scan, rng.integers(0, 5, scan.shape, np.uint8)), areas
