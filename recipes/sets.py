"""Training sets for the bundled models: the public labelled sets, with model-labelled photos added."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import torch
from held_out import is_held_out
from PIL import Image

from leafgauge.labels.dataset import read_dataset
from leafgauge.labels.sample import Sample
from leafgauge.measuring.regions import find_regions
from leafgauge.photos.decode import read_photo
from leafgauge.training.hardware import Hardware
from leafgauge.training.teacher import load_teacher

# Each folder below unlabelled/ has the class of all its lesions. "leaf" means no lesions, and "background" no
# leaf.
UNLABELLED = {
    "tomato": {
        "tomato__late_blight": "late_blight",
        "tomato__early_blight": "early_blight",
        "tomato__bacterial_spot": "bacterial_spot",
        "tomato__healthy": "leaf",
        "no_leaf": "background",
    },
    "potato": {"potato__healthy": "leaf", "no_leaf": "background"},
    "coffee": {"no_leaf": "background"},
}
# Each labelled photo is listed this often, so that people's labels stay about half of what is seen or more.
REPEATS = {"tomato": 3, "potato": 1, "coffee": 4}
MIN_LESION_SHARE = 0.01


def in_parallel(work, items):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, items))


def start_set(target, names):
    for split in ("train", "val"):
        for kind in ("images", "masks"):
            (target / split / kind).mkdir(parents=True, exist_ok=True)
    (target / "classes.json").write_text(json.dumps(dict(enumerate(names))))


def save_sample(folder, stem, sample, repeats=1):
    """Write a sample into a set. Its photo is an array, or a file to link to."""
    for repeat in range(repeats):
        path = folder / "images" / f"{stem}-{repeat}.jpg"
        path.unlink(missing_ok=True)
        if isinstance(sample.photo, Path):
            path.symlink_to(sample.photo.resolve())
        else:
            Image.fromarray(sample.photo).save(path, quality=94)
        Image.fromarray(sample.class_map).save(folder / "masks" / f"{path.stem}.png", compress_level=1)


def add_set(dataset, target, repeats):
    for split, photos, count in (("train", dataset.train, repeats), ("val", dataset.val, 1)):
        for photo in photos:
            stem = f"{dataset.path.name}-{photo.photo_path.stem}"
            save_sample(target / split, stem, Sample(photo.photo_path, photo.class_map()), count)


def blight_set(data, target):
    """Join the tomato set with the potato set, which shares its classes and has far more late blight."""
    start_set(target, read_dataset(data / "tomato").classes.names)
    for crop, repeats in (("tomato", 2), ("potato", 1)):
        add_set(read_dataset(data / crop), target, repeats)
    return target


def crop_set(data, crop, target, teacher):
    dataset = read_dataset(data / crop)
    start_set(target, dataset.classes.names)
    add_set(dataset, target, REPEATS[crop])
    for folder, name in UNLABELLED[crop].items():
        class_id = dataset.classes.names.index(name)
        for photo in sorted((data / "unlabelled" / folder).iterdir()):
            if not is_held_out(photo) and (mask := model_labels(photo, class_id, teacher)) is not None:
                save_sample(target / "train", f"{folder}-{photo.stem}", Sample(photo, mask))
    return target


def model_labels(path, class_id, teacher):
    """Make a mask with the teacher's outlines and the folder's class, or return None if the two disagree."""
    photo = read_photo(path)
    mask = np.zeros(photo.shape[:2], np.uint8)
    if class_id == 0:
        return mask
    leaf, lesion = teacher.probabilities(photo)
    largest = max(find_regions(leaf > 0.5), key=lambda region: region.mask().sum(), default=None)
    if largest is None:
        return None
    largest.crop(mask)[:] = largest.mask()
    if class_id == 1:
        return mask
    for threshold in (0.5, 0.3, 0.15):  # The leaf is known to be diseased, so faint evidence counts.
        spots = (lesion > threshold) & (mask > 0)
        if spots.sum() >= MIN_LESION_SHARE * mask.sum():
            mask[spots] = class_id
            return mask
    return None


class Teacher:
    def __init__(self, folder: Path):
        self.hardware = Hardware.best()
        self.method = load_teacher(folder, self.hardware)

    def probabilities(self, photo):
        """Return the probabilities of leaf and of lesion, averaged over four mirror images."""
        flips = ((), (0,), (1,), (0, 1))
        square = self.hardware.moved(torch.from_numpy(cv2.resize(photo, (256, 256))))
        with torch.no_grad(), self.hardware.autocast():
            tissue, *_ = self.method.network(torch.stack([square.flip(axes) for axes in flips]))
        views = [one.float().permute(1, 2, 0).flip(axes) for one, axes in zip(tissue, flips, strict=True)]
        mean = torch.stack(views).sigmoid().mean(0).cpu().numpy()
        return cv2.resize(np.ascontiguousarray(mean), photo.shape[1::-1]).transpose(2, 0, 1)
