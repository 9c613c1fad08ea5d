"""An instance model's detections in the photo's pixels, from which average precision is computed."""

import math

import cv2
import numpy as np

from leafgauge.core.classes import LEAF
from leafgauge.core.prediction import Instance
from leafgauge.inference.windows import Window
from leafgauge.measuring.regions import find_regions
from leafgauge.model_folder.runtime import Outputs


def read_candidates(outputs: Outputs, frame: Window) -> list[Instance]:
    found = []
    corner, extent = np.tile(frame[:2], 2), np.tile(frame.size_wh, 2)
    columns = (outputs[name] for name in ("scores", "classes", "boxes", "masks"))
    for score, class_id, box, logits in zip(*columns, strict=True):
        mask = (cv2.resize(logits, frame.size_wh) > 0).view(np.uint8)
        x, y, width, height = cv2.boundingRect(mask)
        tight = mask[y : y + max(height, 1), x : x + max(width, 1)].astype(bool)
        box_xyxy = tuple((corner + box * extent).tolist())
        found.append(Instance(int(class_id), tight, (frame.x0 + x, frame.y0 + y), box_xyxy, float(score)))
    return found


def centre(box_xyxy: tuple[float, float, float, float]) -> tuple[float, float]:
    return (box_xyxy[0] + box_xyxy[2]) / 2, (box_xyxy[1] + box_xyxy[3]) / 2


def stitched_candidates(
    by_tile: dict[Window, list[Instance]], leaf: np.ndarray, window: Window
) -> list[Instance]:
    """Join the tiles' detections.

    Each lesion comes from the tile whose middle is nearest. Each leaf comes whole from the stitched logits.
    """
    found, leaf_scores = [], []
    for tile, candidates in by_tile.items():
        for one in candidates:
            if one.class_id == LEAF:
                leaf_scores.append(one.score)
            elif tile == min(by_tile, key=lambda other: math.dist(centre(other), centre(one.box_xyxy))):
                found.append(one)
    if leaf_scores:
        for region in find_regions(cv2.resize(leaf, window.size_wh) > 0):
            x, y = window.x0 + region.x, window.y0 + region.y
            box_xyxy = x, y, x + region.width, y + region.height
            found.append(Instance(LEAF, region.mask().view(bool), (x, y), box_xyxy, max(leaf_scores)))
    return found
