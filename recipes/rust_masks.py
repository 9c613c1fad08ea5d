"""Model-labelled rust masks for crops that have only a class each, with contact sheets to look them over.

    python recipes/rust_masks.py DATA WORK

Every crop was cut around a rusted leaf. So what the crops' middles share, in DINOv2's features, is rusted
leaf; a linear fit finds it anywhere in a crop, and colour narrows it to the yellow or orange stretches.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from transformers import AutoModel

from leafgauge.measuring.regions import find_regions
from leafgauge.methods.base import normalised
from leafgauge.photos.decode import read_photo

# Tissue counts as rusted below this hue, in degrees of CIELAB. Healthy green is about 125.
MAX_HUE = {"yellow_rust": 115, "brown_rust": 97}
KINDS, RUSTED_SHARE = 40, 0.27
# CELL pixels of a crop are enlarged to one of the network's patches, whose side is PATCH.
CELL, PATCH = 8, 14


@torch.no_grad()
def features(network, photo):
    rows, columns = (round(side / CELL) for side in photo.shape[:2])
    enlarged = cv2.resize(photo, (columns * PATCH, rows * PATCH), interpolation=cv2.INTER_CUBIC)
    tokens = network(normalised(torch.from_numpy(enlarged)[None])).last_hidden_state
    return tokens[0, 1:].reshape(rows, columns, -1).numpy()


def rust_colour(photo, folder):
    """Score each pixel from 0 to 1 for being near yellow or orange, and not in deep shade."""
    lightness, a, b = cv2.split(cv2.cvtColor(photo.astype(np.float32) / 255, cv2.COLOR_RGB2Lab))
    coloured = (np.degrees(np.arctan2(b, a)) < MAX_HUE[folder]) & (np.hypot(a, b) > 18) & (b > 0)
    is_lit = lightness > 0.5 * np.percentile(lightness, 75)
    return np.minimum(1, 3 * cv2.GaussianBlur(np.float32(coloured & is_lit), (0, 0), 3)) * cv2.blur(
        np.float32(is_lit), (3, 3)
    )


def fitted(photos, described, folder):
    """Fit a score that is positive on the kinds of patch that are most often central and rust-coloured."""
    merits = []
    for photo, grid in zip(photos, described, strict=True):
        y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in grid.shape[:2]), indexing="ij")
        colour = cv2.resize(rust_colour(photo, folder), grid.shape[1::-1], interpolation=cv2.INTER_AREA)
        merits.append((np.exp(-2 * (x**2 + y**2)) * (0.3 + colour)).ravel())
    rows = np.concatenate([grid.reshape(-1, grid.shape[-1]) for grid in described])[::3].astype(np.float32)
    merit, centre = np.concatenate(merits)[::3], rows.mean(0)
    cv2.setRNGSeed(0)
    unit = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    kinds = cv2.kmeans(unit, KINDS, None, (cv2.TERM_CRITERIA_MAX_ITER, 20, 0), 1, cv2.KMEANS_PP_CENTERS)[1][
        :, 0
    ]
    kind_merit = (np.bincount(kinds, merit) / np.bincount(kinds))[kinds]
    target = np.float32(kind_merit >= np.quantile(kind_merit, 1 - RUSTED_SHARE))
    rows -= centre
    weights = np.linalg.solve(
        rows.T @ rows / len(rows) + 3 * np.eye(len(centre)), rows.T @ target / len(rows)
    )
    cut = np.quantile(rows @ weights, 1 - RUSTED_SHARE)
    return lambda grid: cv2.GaussianBlur((grid - centre) @ weights - cut, (0, 0), 0.6)


def rust_mask(photo, score, folder):
    shared = cv2.resize(score, photo.shape[1::-1], interpolation=cv2.INTER_CUBIC) > 0
    mask = cv2.medianBlur((shared & (rust_colour(photo, folder) > 0.3)).view(np.uint8), 7) > 0
    for region in find_regions(mask):
        inside = region.mask() > 0
        region.crop(mask)[inside] = inside.sum() >= 150
    return mask


def save(picture, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture).save(path.with_suffix(".png"))


def contact_sheet(photos, masks):
    cells = []
    for photo, mask in zip(photos, masks, strict=True):
        outlines, _ = cv2.findContours(
            cv2.resize(mask.view(np.uint8), (200, 200)), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
        )
        cells.append(cv2.drawContours(cv2.resize(photo, (200, 200)), outlines, -1, (255, 0, 255), 1))
    return np.vstack([np.hstack(cells[first : first + 10]) for first in range(0, len(cells) - 9, 10)])


if __name__ == "__main__":
    data, work = map(Path, sys.argv[1:])
    network = AutoModel.from_pretrained("facebook/dinov2-small").eval()
    for folder in MAX_HUE:
        for split in ("train", "val"):
            paths = sorted((data / "wheat-classes" / split / folder).glob("*.jpg"))
            photos = [read_photo(path) for path in paths]
            described = [features(network, photo) for photo in photos]
            if split == "train":
                score = fitted(photos, described, folder)
            masks = [
                rust_mask(photo, score(grid), folder) for photo, grid in zip(photos, described, strict=True)
            ]
            for path, mask in zip(paths, masks, strict=True):
                save(mask, work / "rust" / split / folder / path.name)
            save(contact_sheet(photos, masks), work / "rust" / f"{split}-{folder}")
