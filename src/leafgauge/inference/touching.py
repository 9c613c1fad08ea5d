"""Telling apart leaves that touch."""

import cv2
import numpy as np

_SURE_LOGIT = 2.0  # where leaves meet, the network is less sure of either
# Parts are two leaves if the neck between them is this narrow, and the smaller one this wide, beside
# the smaller one's width and the larger one's. The lobes of one leaf are not.
_MAX_NECK, _MIN_WIDTH = 0.4, 0.45
_NECKS_TRIED = (0.0, 0.15, 0.3)  # of the widest part
_MIN_RADIUS = 3  # cells


def separate(mask: np.ndarray, logits: np.ndarray) -> list[np.ndarray]:
    """The leaves that make up one region. `logits` say how surely each of its cells is leaf."""
    sure = np.pad(mask & (logits > _SURE_LOGIT), 1).view(np.uint8)
    outlines, _ = cv2.findContours(sure, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    depth = cv2.distanceTransform(cv2.fillPoly(sure, outlines, (1,)), cv2.DIST_L2, 3)[1:-1, 1:-1]
    deepest = float(depth.max())
    cores: list[np.ndarray] = []
    for neck in deepest * np.array(_NECKS_TRIED):
        count, labels = cv2.connectedComponents((depth > neck).view(np.uint8))
        if count - 1 > max(1, len(cores)):
            wide = np.unique(labels[depth > max(neck / _MAX_NECK, _MIN_WIDTH * deepest, _MIN_RADIUS)])
            cores = max(cores, [labels == label for label in wide], key=len)
    if len(cores) < 2:
        return [mask]
    nearest = np.argmin([distance_to(core) for core in cores], axis=0)
    return [mask & (nearest == number) for number in range(len(cores))]


def distance_to(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)
