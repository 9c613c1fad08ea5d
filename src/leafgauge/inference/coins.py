"""Coins laid among leaves for scale, which a network may take for yellowed leaves."""

import cv2
import numpy as np

from leafgauge.inference.finding import FoundLeaf, blobs
from leafgauge.inference.views import View
from leafgauge.photos.resizing import resized

_COIN_ROUNDNESS, _LEAF_ROUNDNESS = 0.92, 0.75  # of the circle around it
_MAX_GREEN_SHARE = 0.03


def are_all_discs(leaves: list[FoundLeaf]) -> bool:
    """Then they are the leaf discs of an assay, however brown."""
    return all(_roundness(leaf.mask) > _LEAF_ROUNDNESS for leaf in leaves)


def shows_coin(view: View, photo: np.ndarray) -> bool:
    """A disc with no green in it."""
    on_leaf = view.evidence.leaf > 0
    largest = max(blobs(on_leaf), key=lambda blob: blob[2], default=None)
    if largest is None or _roundness(largest[1]) < _COIN_ROUNDNESS:
        return False
    red, green, blue = resized(view.window.of(photo), on_leaf.shape[::-1])[on_leaf].astype(int).T
    return bool(np.mean(green > np.maximum(red, blue) + 5) < _MAX_GREEN_SHARE)


def _roundness(mask: np.ndarray) -> float:
    outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    radius = cv2.minEnclosingCircle(np.concatenate(outlines))[1]
    return float(np.count_nonzero(mask) / (np.pi * max(radius, 1) ** 2))
