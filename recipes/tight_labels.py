"""Loose outlines, drawn tight by how each pixel differs from its own leaf's healthy tissue."""

import cv2
import numpy as np
from labelled import HEALTHY, LESION, MAYBE_LESION
from scan_labels import redness

# A symptom becomes plain to see at about these differences from healthy tissue.
REDNESS, DARKNESS, PALENESS = 0.085, 0.55, 0.5
LIKE_HEALTHY, IN_DOUBT, PLAIN = 0.35, 0.75, 1.2
# This stands for healthy tissue's redness if the outline covers nearly the whole leaf.
YELLOWEST_HEALTHY = -0.09


def tightened(photo, leaf, loose):
    """Return a class map without the green between the spots of `loose`, and with plain yellowing added."""
    red = redness(photo)
    smooth = cv2.GaussianBlur(photo.astype(np.float32), (0, 0), 0.7)
    light, pale = np.log(smooth[..., 1] + 10), smooth.min(2) / (smooth.max(2) + 10)
    outside = leaf & ~loose
    has_healthy = outside.sum() > 0.2 * leaf.sum()
    pool = outside if has_healthy else leaf
    healthy = pool & (red <= np.quantile(red[pool], 0.6))
    if np.median(red[healthy]) > -0.02:  # No green is left to compare with.
        return np.where(loose, LESION, MAYBE_LESION).astype(np.uint8) * leaf
    usual = np.median(red[healthy])
    redder = (red - (usual if has_healthy else min(usual, YELLOWEST_HEALTHY))) / REDNESS
    darker = np.abs(light - np.median(light[healthy])) / DARKNESS
    paler = (pale - np.median(pale[healthy])) / PALENESS
    difference = np.sqrt(np.maximum(redder, 0) ** 2 + darker**2 + np.maximum(paler, 0) ** 2)

    class_map = np.where(loose & (difference > LIKE_HEALTHY), LESION, HEALTHY).astype(np.uint8)
    # Rims, stalks, glare and shade differ from the blade too, and are healthy.
    blade = cv2.erode(leaf.view(np.uint8), np.ones((7, 7), np.uint8)).view(bool)
    is_yellow = blade & outside & (pale < 0.6) & (smooth[..., 1] > 60)
    for least, class_id in ((IN_DOUBT, MAYBE_LESION), (PLAIN, LESION)):
        patches = (is_yellow & (redder > least) & (red > -0.05)).view(np.uint8)
        class_map[cv2.morphologyEx(patches, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)) > 0] = class_id
    return class_map * leaf
