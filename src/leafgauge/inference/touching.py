"""Telling apart leaves that touch."""

import itertools

import cv2
import numpy as np

from leafgauge.measuring.regions import find_regions

_SURE_LOGIT = 2.0  # where leaves meet, the network is less sure of either
_MIN_WIDTH = 0.45  # of a leaf, beside the widest that it touches; less is a lobe or a stalk
_MAX_NECK = 0.4  # beside the narrower leaf
_NECKS_TRIED = (0.0, 0.15, 0.3)  # of the widest part
_ONE_LEAF_SOLIDITY = 0.9  # most leaves pass this, and need no closer look
_MIN_RADIUS = 3  # cells
_MAX_HOLE_SHARE = 0.02  # a larger gap with hollow sides is the space between several leaves
# Where two leaves lie side by side, a deep notch runs in from either end of their contact.
_MIN_NOTCH, _MIN_SOLIDITY, _MIN_AREA_SHARE = 0.4, 0.85, 0.25


def separate(mask: np.ndarray, logits: np.ndarray) -> list[np.ndarray]:
    """The leaves that make up one region. `logits` say how surely each of its cells is leaf."""
    sure = mask & (logits > _SURE_LOGIT)
    if np.count_nonzero(sure) >= _ONE_LEAF_SOLIDITY * cv2.contourArea(cv2.convexHull(_outline(mask))) and (
        cv2.connectedComponents(sure.view(np.uint8))[0] == 2
    ):
        return [mask]
    cores = _parted_at_necks(sure)
    parts = _shared_out(mask, cores) if len(cores) > 1 else [mask]
    return [leaf for part in parts for leaf in _parted_at_notches(part) or [part]]


def distance_to(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)


def _shared_out(mask: np.ndarray, cores: list[np.ndarray]) -> list[np.ndarray]:
    nearest = np.argmin([distance_to(core) for core in cores], axis=0)
    return [mask & (nearest == number) for number in range(len(cores))]


def _parted_at_necks(sure: np.ndarray) -> list[np.ndarray]:
    padded = np.pad(sure, 1).view(np.uint8)
    smallest = _MAX_HOLE_SHARE * np.count_nonzero(sure)
    for hole in (hole for region in find_regions(padded) for hole in region.outlines[1:]):
        if cv2.contourArea(hole) < smallest or _is_plain(hole):
            cv2.fillPoly(padded, [hole], (1,))
    depth = cv2.distanceTransform(padded, cv2.DIST_L2, 3)[1:-1, 1:-1]
    deepest = float(depth.max())
    cores: list[np.ndarray] = []
    for neck in deepest * np.array(_NECKS_TRIED):
        count, labels = cv2.connectedComponents((depth > neck).view(np.uint8))
        if count - 1 > max(1, len(cores)):
            wide = np.unique(labels[depth > max(neck / _MAX_NECK, _MIN_WIDTH * deepest, _MIN_RADIUS)])
            cores = max(cores, [labels == label for label in wide], key=len)
    return cores


def _outline(mask: np.ndarray) -> np.ndarray:
    outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return max(outlines, key=cv2.contourArea)


def _is_plain(outline: np.ndarray) -> bool:
    return cv2.contourArea(outline) >= _MIN_SOLIDITY * cv2.contourArea(cv2.convexHull(outline))


def _parted_at_notches(mask: np.ndarray) -> list[np.ndarray]:
    """Nothing, unless cuts between deep notches leave only parts that each have a plain leaf's outline."""
    if not (cut := _best_cut(_outline(mask), int(np.count_nonzero(mask)))):
        return []
    count, labels = cv2.connectedComponents(cv2.line(mask.astype(np.uint8), *cut, (0,), 2))
    areas = np.bincount(labels.ravel())[1:]
    if count < 3 or np.sort(areas)[-2] < _MIN_AREA_SHARE * areas.max():
        return []
    leaves = []
    for part in _shared_out(mask, [labels == 1 + label for label in np.argsort(areas)[-2:]]):
        if not (found := _parted_at_notches(part) or [part] * _is_plain(_outline(part))):
            return []
        leaves += found
    return leaves


def _best_cut(outline: np.ndarray, area: int) -> tuple[list[int], list[int]] | None:
    hull = cv2.convexHull(outline, returnPoints=False)
    if len(hull) < 4 or (defects := cv2.convexityDefects(outline, np.sort(hull, axis=0))) is None:
        return None
    least = max(_MIN_RADIUS, 0.08 * area**0.5)
    notches = [
        (outline[at, 0], depth / 256) for *_, at, depth in defects.reshape(-1, 4) if depth > 256 * least
    ]
    cuts = [
        (
            min(one_depth, other_depth) / max(1.0, float(np.hypot(*(one - other)))),
            one.tolist(),
            other.tolist(),
        )
        for (one, one_depth), (other, other_depth) in itertools.combinations(notches, 2)
    ]
    merit, start, end = max(cuts, default=(0, [], []))
    return (start, end) if merit >= _MIN_NOTCH else None
