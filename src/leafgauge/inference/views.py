"""Showing a window of the photo to the network, in tiles if it is large."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from leafgauge.inference.candidates import stitched_candidates
from leafgauge.inference.config import ModelConfig
from leafgauge.inference.evidence import Evidence, read_evidence
from leafgauge.inference.runtime import Runner
from leafgauge.inference.windows import Window, network_side, network_size, resized

_STITCH_STRIDE = 2


@dataclass(frozen=True)
class View:
    window: Window
    zoom: float  # network pixels to one photo pixel, along a side
    evidence: Evidence


@dataclass(frozen=True)
class Viewer:
    photo: np.ndarray
    runner: Runner
    config: ModelConfig
    candidates: bool

    def look(self, window: Window, zoom: float) -> View:
        image = resized(window.of(self.photo), network_size(window.size_wh, zoom))
        # An instance model has learned where things lie in a frame of its trained size.
        reach = 1.6 if self.config.output == "instances" else 2.5
        evidence = self._tiled(image, window, network_side(reach * math.sqrt(self.config.scale.photo_px)))
        if evidence.crowded:
            # Every tile has the full number of instances to itself. The leaf is best seen whole.
            closer = self._tiled(image, window, network_side(0.6 * max(image.shape[:2])))
            leaf = cv2.resize(evidence.leaf, closer.leaf.shape[::-1])
            evidence = replace(closer, leaf=leaf, candidates=evidence.candidates)
        return View(window, zoom, evidence)

    def _once(self, image: np.ndarray, frame: Window) -> Evidence:
        outputs = self.runner(image, 0.0 if self.candidates else self.config.thresholds.score)
        return read_evidence(outputs, self.config, frame if self.candidates else None)

    def _tiled(self, image: np.ndarray, window: Window, side: int) -> Evidence:
        height, width = image.shape[:2]
        if max(height, width) <= side:
            return self._once(image, window)
        diseases = len(self.config.class_table.diseases)
        total = np.zeros((4 + diseases, height // _STITCH_STRIDE, width // _STITCH_STRIDE), np.float32)
        weight = np.zeros(total.shape[1:], np.float32)
        candidates, crowded = {}, False
        for tile in tiles(width, height, side):
            frame = window.part(tile, (width, height))
            seen = self._once(tile.of(image), frame)
            cells = Window(*(edge // _STITCH_STRIDE for edge in tile))
            taper = np.outer(*(_taper(length) for length in reversed(cells.size_wh)))
            planes = (seen.leaf, seen.lesion, seen.confidence, *seen.diagnosis)
            for stitched, plane in zip(total, planes, strict=True):
                cells.of(stitched)[:] += taper * cv2.resize(plane, cells.size_wh)
            cells.of(weight)[:] += taper
            candidates[frame] = seen.candidates
            crowded |= seen.crowded
        total /= weight
        return Evidence(
            total[0],
            total[1],
            total[2],
            total[3:],
            stitched_candidates(candidates, total[0], window),
            crowded,
        )


def tiles(width: int, height: int, side: int) -> list[Window]:
    """Evenly spread squares that cover the image and overlap by at least a quarter."""

    def spans(length: int) -> list[tuple[int, int]]:
        if length <= side:
            return [(0, length)]
        count = 1 + math.ceil((length - side) / (0.75 * side))
        starts = np.linspace(0, length - side, count) // _STITCH_STRIDE * _STITCH_STRIDE
        return [(int(start), int(start) + side) for start in starts]

    return [Window(x0, y0, x1, y1) for y0, y1 in spans(height) for x0, x1 in spans(width)]


def _taper(length: int) -> np.ndarray:
    """Near 0 at a tile's edges, where the network saw least, so that tiles leave no seams."""
    return np.sin(np.linspace(0, np.pi, length + 2, dtype=np.float32)[1:-1]) ** 2
