"""Model-labelled leaf masks for the photos whose labels lack them.

python recipes/leaf_masks.py DATA WORK
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from outliner import Outliner
from PIL import Image

from leafgauge.inference.finding import blobs
from leafgauge.labels.dataset import read_dataset

PROMPTS, MIN_VOTES = 8, 3
WORKING_SIDE = 512


def lesion_prompts(lesion):
    """Each is a point on a lesion and two just beside lesions near it, which only a whole leaf covers."""
    rng, points = np.random.default_rng(0), np.argwhere(lesion)[:, ::-1]
    distance = cv2.distanceTransform((~lesion).view(np.uint8), cv2.DIST_L2, 3)
    ring = np.argwhere((distance > 3) & (distance < 12))[:, ::-1]
    ring = ring if len(ring) else points
    prompts = []
    for _ in range(PROMPTS):
        point = points[rng.integers(len(points))]
        near = ring[np.argsort(np.abs(ring - point).sum(1))[: max(1, len(ring) // 3)]]
        prompts.append([point, *near[rng.integers(len(near), size=2)]])
    return prompts


def leaf_under(photo, lesion, masks, scores):
    """The outlines that look most like plant and hold most of the lesions, by vote. None if poor."""
    red, green, blue = photo.astype(int).transpose(2, 0, 1)
    plant = (2 * green - red - blue > 10) | lesion

    def merit(mask, score):
        if mask.sum() < 50:
            return 0
        is_more_than_lesion = min(1, (~lesion[mask]).mean() / 0.35)
        held = mask[lesion].mean() + 0.02
        return score * (plant[mask].mean() + 0.3) * is_more_than_lesion * mask.mean() ** 0.15 * held**0.3

    merits = np.reshape([merit(*pair) for pair in zip(masks, scores, strict=True)], (-1, 3))
    votes = masks[3 * np.arange(len(merits)) + merits.argmax(1)].sum(0)
    leaf = np.zeros(lesion.shape, np.uint8)
    for box, region, _ in blobs(smoothed((votes >= MIN_VOTES) | lesion, 9)):
        if box.of(lesion)[region].any():
            box.of(leaf)[filled(region)] = 1
    return leaf > 0 if leaf[lesion].mean() > 0.85 else None


def smoothed(mask, side):
    return cv2.medianBlur(mask.view(np.uint8), side) > 0


def filled(mask):
    outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.fillPoly(np.zeros(mask.shape, np.uint8), outlines, (1,)) > 0


def save(mask, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(mask).save(path.with_suffix(".png"))


def label_set(photos, target, outliner):
    for labelled in photos:
        sample = labelled.load()
        zoom = min(1, WORKING_SIDE / max(sample.photo.shape))
        photo = cv2.resize(sample.photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        lesion = cv2.resize(sample.class_map, photo.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT) > 0
        if (
            lesion.any()
            and (leaf := leaf_under(photo, lesion, *outliner(photo, lesion_prompts(lesion)))) is not None
        ):
            save(leaf, target / labelled.name)


if __name__ == "__main__":
    data, work = map(Path, sys.argv[1:])
    field = read_dataset(data / "field")
    label_set(field.train + field.val, work / "leaves" / "field", Outliner(512))
    # Tungro yellows whole leaves in a stand, so only the brown spot photos show a leaf with lesions.
    spotted = [photo for photo in read_dataset(data / "rice").train if photo.class_map().max() == 1]
    label_set(spotted[::2], work / "leaves" / "rice", Outliner(256))
