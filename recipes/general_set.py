"""The training set of `general`: every set, as leaf and lesion, with drawn cereals and leafless scenes."""

from functools import partial

import cv2
import numpy as np
from cereals import spotted_leaf
from PIL import Image
from sets import in_parallel, is_held_out, model_labels, save_sample, start_set

from leafgauge.labels.dataset import read_dataset
from leafgauge.labels.sample import Sample
from leafgauge.methods.augment import log_uniform, random_linear, warped
from leafgauge.methods.swift.backdrops import random_backdrop
from leafgauge.methods.swift.pasting import lay
from leafgauge.photos.decode import read_photo

# How often each photo is listed, which evens out the sets' sizes.
REPEATS = {"tomato": 3, "potato": 1, "coffee": 5, "field": 7, "rice": 1, "soy-rust": 4}
CHECKED = ("tomato", "potato", "coffee", "field")
NEVER_SEEN = "tomato__target_spot"  # kept for checking the flag `unfamiliar`
DRAWN, FOLIAGE = 800, 200


def general_set(data, work, target, teacher, left_out):
    start_set(target, ("background", "leaf", "lesion"))
    for crop in REPEATS.keys() - {left_out}:
        dataset = read_dataset(data / crop)
        in_parallel(partial(add_labelled, crop, work, target / "train", REPEATS[crop]), dataset.train)
        if crop in CHECKED:
            in_parallel(
                partial(add_labelled, crop, work, target / "val", 1),
                dataset.val[:: 1 + len(dataset.val) // 140],
            )
    in_parallel(partial(add_unlabelled, teacher, target / "train"), (data / "unlabelled").glob("*/*.jpg"))
    in_parallel(partial(add_drawn, target / "train"), range(DRAWN))
    stands = [read_photo(path) for path in sorted((data / "wheat-field").iterdir())[1:]]
    gardens = sorted((data / "field" / "train" / "images").iterdir())
    in_parallel(partial(add_foliage, stands, gardens, target / "train"), range(FOLIAGE))
    return target


def add_labelled(crop, work, folder, repeats, photo):
    class_map, classes = photo.class_map(), photo.legend.classes
    lesion, leaf = class_map >= classes.first_disease, class_map > 0
    if crop == "soy-rust":
        leaf[:] = True
    elif not classes.has_leaf:
        path = (work / "leaves" / crop / photo.name).with_suffix(".png")
        if not path.exists():
            return
        leaf = cv2.resize(np.array(Image.open(path)).astype(np.uint8) * 255, photo.size_wh) > 127
    mask = np.where(lesion, 2, leaf).astype(np.uint8)
    save_sample(folder, f"{crop}-{photo.photo_path.stem}", Sample(photo.photo_path, mask), repeats)


def add_unlabelled(teacher, folder, path):
    kind = path.parent.name
    class_id = 0 if kind == "no_leaf" else 1 if kind.endswith("healthy") else 2
    if (
        kind != NEVER_SEEN
        and not is_held_out(path)
        and (mask := model_labels(path, class_id, teacher)) is not None
    ):
        save_sample(folder, f"{kind}-{path.stem}", Sample(path, mask), 1 if class_id else 2)


def add_drawn(folder, number):
    """One leaf from close by, or a scan of several from so far that only their outlines show."""
    rng, is_scan = np.random.default_rng(number), number % 4 == 0
    side = 256 if is_scan else 512
    shape = rng.choice(["pointed", "segment", "oval"], p=[0.45, 0.3, 0.25])
    width = log_uniform(rng, 6, 40) if is_scan else rng.uniform(130, 250)
    length = (
        width * rng.uniform(1.3, 3) if shape == "oval" else side * rng.uniform(0.6, 1 if is_scan else 2.5)
    )
    backdrop = (
        random_backdrop(side, rng, [])
        if rng.random() < 0.5
        else np.full((side, side, 3), 255 - number % 16, np.uint8)
    )
    scene, turn = (
        Sample(backdrop, np.zeros((side, side), np.uint8)),
        random_linear(rng, 1, any_angle=rng.random() < 0.3),
    )
    pitch = width * rng.uniform(1, 3)
    for place in range(-int(side / pitch / 2.4), 1 + int(side / pitch / 2.4)):
        fine = max(rng.uniform(1, 2), 60 / width)  # drawn larger, so that edges are blended as a scan's are
        leaf = spotted_leaf(rng, round(width * fine), round(length * fine), shape)
        size = round(length), round(width)
        mask = (cv2.resize(np.float32(leaf.class_map > 0), size, interpolation=cv2.INTER_AREA) > 0.5).astype(
            np.uint8
        )
        mask += mask * (cv2.resize(np.float32(leaf.class_map > 1), size, interpolation=cv2.INTER_AREA) > 0.5)
        leaf = Sample(cv2.resize(leaf.photo, size, interpolation=cv2.INTER_AREA), mask)
        target = (side / 2 + turn @ (rng.uniform(-0.1, 0.1) * side, place * pitch)).round()
        lay(warped(leaf, (side, side), turn, np.array(size) // 2, target), scene, rng)
    save_sample(folder, f"drawn-{number}", scene)


def add_foliage(stands, gardens, folder, number):
    """Leaves that are no photo's subject: a stand from afar, or a garden out of focus."""
    rng = np.random.default_rng(number)
    if number % 2:
        stand, side = stands[rng.integers(len(stands))], int(log_uniform(rng, 400, 2500))
        y, x = rng.integers(0, np.subtract(stand.shape[:2], side))
        photo = cv2.resize(stand[y : y + side, x : x + side], (256, 256), interpolation=cv2.INTER_AREA)
    else:
        parts = [
            cv2.resize(read_photo(gardens[index]), (160, 160)) for index in rng.integers(len(gardens), size=4)
        ]
        photo = np.vstack([np.hstack(parts[:2]), np.hstack(parts[2:])])
        photo = cv2.convertScaleAbs(
            cv2.GaussianBlur(photo, (0, 0), rng.uniform(5, 10)), alpha=rng.uniform(0.6, 1)
        )
    save_sample(folder, f"foliage-{number}", Sample(photo, np.zeros(photo.shape[:2], np.uint8)))
