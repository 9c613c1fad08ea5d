"""Showing a window of the photo to the network, in tiles if it is large."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from leafgauge.core.logit_bytes import as_bytes
from leafgauge.inference.candidates import stitched_candidates
from leafgauge.inference.evidence import Evidence, no_evidence, read_evidence
from leafgauge.inference.overlapping_tiles import Mosaic, tiles
from leafgauge.inference.pose import Pose
from leafgauge.inference.windows import Window, network_side, network_size
from leafgauge.model_folder.config import ModelConfig
from leafgauge.model_folder.runtime import Runner
from leafgauge.photos.resizing import resized

_MAP_TILE, _MAP_OVERLAP = 1024, 64

Wanted = Callable[[Window], bool]  # It says whether a tile over this window of the photo is worth running.


@dataclass(frozen=True)
class View:
    """What the network made of one window of the photo, at one zoom."""

    window: Window
    zoom: float  # This is the number of network pixels to one photo pixel, along a side.
    evidence: Evidence

    def logits_over(self, logits: np.ndarray, box: Window) -> np.ndarray:
        """Return the logits within `box` at the photo's resolution, as bytes (see `core.logit_bytes`)."""
        return self.bytes_over(as_bytes(logits), box)

    def above_zero(self, logits: np.ndarray, box: Window) -> np.ndarray:
        return self.logits_over(logits, box) >= 128

    def bytes_over(self, plane: np.ndarray, box: Window) -> np.ndarray:
        if box == self.window:
            return resized(plane, box.size_wh)
        return self.window.warp(plane, box, box.size_wh, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)


@dataclass(frozen=True)
class Viewer:
    """A photo and a model's graphs, from which views are made."""

    photo: np.ndarray
    runners: dict[str, Runner]  # The key is the graph's contract.
    config: ModelConfig
    candidates: bool

    def look(self, window: Window, zoom: float, is_wanted: Wanted = lambda frame: True) -> View:
        image = resized(window.of(self.photo), network_size(window.size_wh, zoom))
        # An instance model has learned where things lie in a frame of its trained size.
        frame_side = network_side(1.6 * math.sqrt(self.config.scale.photo_px))
        side = _MAP_TILE if self.config.output == "maps" else frame_side
        evidence = self._tiled(image, window, side, is_wanted)
        if evidence.crowded:
            # The model ran out of instances, and each smaller tile gets the full number to itself. The leaf
            # is still taken from the first pass, which saw it whole.
            closer = self._tiled(image, window, network_side(0.6 * max(image.shape[:2])), is_wanted)
            leaf = cv2.resize(evidence.leaf, closer.leaf.shape[::-1])
            evidence = replace(closer, leaf=leaf, candidates=evidence.candidates)
        return View(window, zoom, evidence)

    def _once(self, image: np.ndarray, frame: Window) -> Evidence:
        min_score = 0.0 if self.candidates else self.config.thresholds.score
        run = self.runners[self.config.output]
        if self.config.scale.posed and self.config.output == "maps":
            pose = Pose.of(image)
            outputs = {name: pose.undone(one) for name, one in run(pose.taken(image), min_score).items()}
        else:
            outputs = run(image, min_score)
        return read_evidence(outputs, self.config, frame if self.candidates else None)

    def _tiled(self, image: np.ndarray, window: Window, side: int, is_wanted: Wanted) -> Evidence:
        height, width = image.shape[:2]
        is_maps, has_leaf = self.config.output == "maps", self.config.class_table.has_leaf
        if max(height, width) <= side or (is_maps and height * width <= side**2):
            return self._once(image, window)
        grid = tiles(width, height, side, _MAP_OVERLAP if is_maps else side // 4)
        tissue, contact = Mosaic(3, grid, 2), None
        diagnosis = Mosaic(1 + len(self.config.class_table.diseases), grid, 8 if is_maps else 2)
        nothing = no_evidence(len(diagnosis.planes))
        candidates, crowded, strange, leaf_cells = {}, False, [], []
        for tile in grid:
            frame = window.part(tile, (width, height))
            seen = self._once(tile.of(image), frame) if is_wanted(frame) else nothing
            tissue.add(tile, [seen.leaf, seen.lesion, seen.confidence])
            diagnosis.add(tile, list(seen.diagnosis))
            if seen.contact is not None:
                contact = contact or Mosaic(1, grid, 4)
                contact.add(tile, [seen.contact])
            candidates[frame] = seen.candidates
            crowded |= seen.crowded
            if seen.strangeness is not None:
                strange.append(seen.strangeness)
                # A tile weighs as much as the leaf that it shows, if the model knows leaves.
                leaf_cells.append(1 + int(np.count_nonzero(seen.leaf > 0)) if has_leaf else 1)
        leaf, lesion, confidence = tissue.planes
        return Evidence(
            leaf,
            lesion,
            confidence,
            diagnosis.planes,
            stitched_candidates(candidates, leaf, window),
            crowded,
            float(np.average(strange, weights=leaf_cells)) if strange else None,
            contact.planes[0] if contact else None,
        )
