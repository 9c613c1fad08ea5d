"""Model-labelled, numbered leaves for the field photos, whose labels mark only lesions.

python recipes/leaf_masks.py DATA WORK
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from leafgauge.labels.dataset import read_dataset
from leafgauge.measuring.regions import find_regions

PROMPTS = 8
WORKING_SIDE = 512
GRID = (0.2, 0.5, 0.8)
# A leaf with lesions, and one without, must cover at least these shares of the photo.
MIN_SHARE, MIN_HEALTHY_SHARE = 0.015, 0.08


def lesion_prompts(lesion):
    """Make prompts of one point on a lesion and two just beside lesions, which only a whole leaf covers."""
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


def numbered_leaves(photo, lesion, on_grid, on_lesions):
    """Number the leaves with lesions, then other large and sharp ones.

    Return None if the outlines are poor.
    """
    red, green, blue = photo.astype(int).transpose(2, 0, 1)
    plant = (2 * green - red - blue > 10) | lesion
    grain = np.abs(cv2.Laplacian(photo[..., 1], cv2.CV_32F))

    def merit(mask, score):
        if mask.mean() < MIN_SHARE:
            return 0
        is_more_than_lesion = min(1, (~lesion[mask]).mean() / 0.35)
        held = mask[lesion].mean() + 0.02
        return score * (plant[mask].mean() + 0.3) * is_more_than_lesion * mask.mean() ** 0.15 * held**0.3

    masks, scores = (np.concatenate(both) for both in zip(on_lesions, on_grid, strict=True))
    merits = np.vectorize(merit, signature="(h,w),()->()", otypes=[float])(masks, scores)
    best = merits.argmax(1)
    numbers = np.zeros(lesion.shape, np.uint8)
    for prompt in sorted(range(len(masks)), key=lambda one: (one >= PROMPTS, -merits[one].max())):
        leaf, score = whole(masks[prompt, best[prompt]]), scores[prompt, best[prompt]]
        if leaf.mean() < MIN_SHARE or (numbers[leaf] > 0).mean() > 0.25:
            continue
        bears_lesions = lesion[leaf].mean() > 0.01 and plant[leaf].mean() > 0.6 and score > 0.5
        if (prompt < PROMPTS and (bears_lesions or not numbers.any())) or (
            numbers.any()
            and score > 0.75
            and leaf.mean() > MIN_HEALTHY_SHARE
            and plant[leaf].mean() > 0.9
            and np.median(grain[leaf]) > 0.6 * np.median(grain[numbers > 0])
        ):
            numbers[leaf & (numbers == 0)] = numbers.max() + 1
    # Dead tissue at a margin is often left out of an outline, so each lesion is added to its leaf.
    for region in find_regions(lesion):
        own, under = region.mask().view(bool), region.crop(numbers)
        if under[own].any():
            under[own & (under == 0)] = np.bincount(under[own])[1:].argmax() + 1
    return numbers if (numbers[lesion] > 0).mean() > 0.85 else None


def whole(mask):
    """Return a mask's largest piece, smoothed and without holes."""
    pieces = find_regions(cv2.medianBlur(mask.view(np.uint8), 7))
    outline = max((one.outlines[0] for one in pieces), key=cv2.contourArea, default=None)
    blank = np.zeros(mask.shape, np.uint8)
    return (blank if outline is None else cv2.fillPoly(blank, [outline], (1,))).view(bool)


def label_set(photos, target, outliner):
    target.mkdir(parents=True, exist_ok=True)
    for labelled in photos:
        sample = labelled.load()
        zoom = min(1, WORKING_SIDE / max(sample.photo.shape))
        photo = cv2.resize(sample.photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        lesion = cv2.resize(sample.class_map, photo.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT) > 0
        if not lesion.any():
            continue
        grid = [[(x * photo.shape[1], y * photo.shape[0])] for y in GRID for x in GRID]
        numbers = numbered_leaves(photo, lesion, *outliner(photo, grid, lesion_prompts(lesion)))
        if numbers is not None:
            Image.fromarray(numbers).save(target / f"{labelled.photo_path.stem}.png")


if __name__ == "__main__":
    from outliner import Outliner

    data, work = map(Path, sys.argv[1:])
    label_set(read_dataset(data / "field").train, work / "field-leaves", Outliner(WORKING_SIDE))
