"""The training set of `wheat-rust`: model-labelled crops, and rust pasted into healthy scenes.

Each class of crop comes from cameras of its own. So healthy pieces are pasted in the same ways as rusted
ones, and scenes take on the colours of any class, until only the rust itself tells them apart.
"""

from dataclasses import dataclass
from functools import partial

import cv2
import look_alikes
import numpy as np
from cereals import rusted_leaf
from PIL import Image
from sets import in_parallel, save_sample, start_set

from leafgauge.labels.sample import Sample
from leafgauge.methods.augment import log_uniform, random_linear, relit
from leafgauge.photos.decode import read_photo
from leafgauge.photos.resizing import resized

FOLDERS = ("healthy", "yellow_rust", "brown_rust")  # They are in the order of the class indices.
SCENES, SIDE = {"train": 4000, "val": 100}, 320
MIN_CHROMA = 22  # A duller "rust" than this is bare soil, which some crops show.


@dataclass(frozen=True)
class Negatives:
    scenes: tuple[list, ...]  # There is a list of photos for each kind of scene.
    hands: list  # The hands and the patches of soil are cut out.
    soil: list


def read_negatives(data):
    hands, soil = (list(look_alikes.picked(data, kind)) for kind in (look_alikes.HANDS, look_alikes.SOIL))
    pieces = (list(look_alikes.warm_pieces(photos)) for photos in (hands, soil))
    return Negatives((hands, soil, look_alikes.leafless_scenes(data)), *pieces)


def wheat_set(data, work, target, with_look_alikes=False):
    start_set(target, ("unlabelled", "stripe_rust", "leaf_rust"))
    fields = sorted((data / "wheat-field").iterdir())[1:]  # The first is kept for counting false alarms.
    stands = [read_photo(path) for path in fields * 3 + sorted((data / "wheat-fhb/train/images").iterdir())]
    for path, stand in zip(fields, stands, strict=False):
        save_sample(target / "train", path.stem, Sample(path, np.zeros(stand.shape[:2], np.uint8)))
    for split, count in SCENES.items():
        crops = [list(labelled_crops(data, work, split, class_id)) for class_id in range(len(FOLDERS))]
        for class_id, samples in enumerate(crops):
            for number, sample in enumerate(samples):
                save_sample(target / split, f"crop-{class_id}-{number}", sample, 3 if split == "train" else 1)
        # Validation stays the same in every stage, so that their figures can be compared.
        negatives = read_negatives(data) if with_look_alikes and split == "train" else None
        in_parallel(partial(add_scene, crops, stands, negatives, target / split), range(count))
    return target


def labelled_crops(data, work, split, class_id):
    for path in sorted((data / "wheat-classes" / split / FOLDERS[class_id]).glob("*.jpg")):
        photo = read_photo(path)
        rust = np.zeros(photo.shape[:2], bool)
        if class_id:
            rust = np.array(Image.open(work / "rust" / split / path.parent.name / f"{path.stem}.png")) > 0
            colours = cv2.cvtColor(photo, cv2.COLOR_RGB2Lab)[rust][:, 1:] - 128.0
            if rust.mean() < 0.02 or np.median(np.hypot(*colours.T)) < MIN_CHROMA:
                continue
        yield Sample(photo, rust.astype(np.uint8) * class_id)


def add_scene(crops, stands, negatives, folder, number):
    rng = np.random.default_rng([number, len(folder.name)])

    def any_of(items):
        return items[rng.integers(len(items))]

    photo = healthy_scene(any_of(crops[0]).photo if rng.random() < 0.35 else any_of(stands), rng)
    if rng.random() < 0.4:
        photo = in_colours_of(any_of(any_of(crops)).photo, photo, rng.uniform(0.5, 1))
    scene = Sample(photo, np.zeros((SIDE, SIDE), np.uint8))
    if negatives:
        if (way := rng.random()) < 0.22:
            photo[:] = healthy_scene(any_of(any_of(negatives.scenes)), rng)
        elif way < 0.26:
            photo[:] = look_alikes.plain_backdrop(rng, SIDE)
        add_look_alikes(negatives, rng.integers(0, 4), scene, rng)
    for _ in range(rng.integers(0, 6)):
        class_id, way = int(rng.choice([0, 0, 1, 1, 2])), rng.random()
        if way < 0.3:
            width = round(log_uniform(rng, 30, 130))
            piece, cover = rusted_leaf(rng, width, round(width * rng.uniform(4, 9)), class_id)
            zoom = log_uniform(rng, 0.35, 1.2)
        else:
            piece, zoom = any_of(crops[class_id]), log_uniform(rng, 0.5, 2.5)
            cover = np.ones(piece.class_map.shape, bool)
            if way < 0.8:  # The piece is cut out, and a healthy one takes a rusted one's shape.
                shape = (
                    piece.class_map if class_id else cv2.resize(any_of(crops[1]).class_map, cover.shape[::-1])
                )
                cover = cv2.dilate(shape, np.ones((rng.integers(3, 12),) * 2, np.uint8)) > 0
        paste(Sample(relit(piece.photo, rng, 1.0), piece.class_map), cover, zoom, scene, rng)
    if negatives:
        # Some lie in front of the leaves too.
        add_look_alikes(negatives, int(rng.random() < 0.3), scene, rng)
        if rng.random() < (0.25 if scene.class_map.any() else 0.6):
            # Rust that a strong flare has washed out would teach that the flare is rust.
            photo[:] = look_alikes.flared(photo, rng, 0.55 if scene.class_map.any() else 1)
    save_sample(folder, f"scene-{number}", scene)


def add_look_alikes(negatives, count, scene, rng):
    for way in rng.random(count):
        if way < 0.55:
            pieces = negatives.hands if way < 0.35 else negatives.soil
            photo, cover = pieces[rng.integers(len(pieces))]
            if way < 0.2:
                photo = look_alikes.in_other_skin(photo, cover, rng)
        else:
            photo, cover = look_alikes.drawn_hand(rng) if way < 0.7 else look_alikes.drawn_straw(rng)
        zoom = min(3, log_uniform(rng, 0.25, 2) * SIDE / max(cover.shape))
        paste(Sample(relit(photo, rng, 1.5), np.zeros(cover.shape, np.uint8)), cover, zoom, scene, rng)


def healthy_scene(photo, rng):
    side = int(min(*photo.shape[:2], log_uniform(rng, 0.4, 4) * SIDE))
    y, x = rng.integers(0, np.subtract(photo.shape[:2], side) + 1)
    scene = resized(photo[y : y + side, x : x + side], (SIDE, SIDE)).copy()
    return cv2.GaussianBlur(scene, (0, 0), log_uniform(rng, 2, 16)) if rng.random() < 0.2 else scene


def in_colours_of(other, photo, share):
    own, wanted = (cv2.cvtColor(one, cv2.COLOR_RGB2Lab).astype(np.float32) for one in (photo, other))
    return cv2.cvtColor(
        np.uint8(np.clip(own + share * (wanted.mean((0, 1)) - own.mean((0, 1))), 0, 255)), cv2.COLOR_Lab2RGB
    )


def paste(piece, cover, zoom, scene, rng):
    linear = random_linear(rng, zoom, any_angle=not cover.all())
    matrix = np.column_stack([linear, rng.uniform(0, SIDE, 2) - linear @ cover.shape[::-1] / 2])
    photo = cv2.GaussianBlur(piece.photo, (0, 0), 0.35 / zoom) if zoom < 0.7 else piece.photo
    photo = cv2.warpAffine(photo, matrix, (SIDE, SIDE), borderMode=cv2.BORDER_REFLECT)
    class_map = cv2.warpAffine(piece.class_map, matrix, (SIDE, SIDE), flags=cv2.INTER_NEAREST)
    share = cv2.GaussianBlur(
        cv2.warpAffine(np.float32(cover), matrix, (SIDE, SIDE)), (0, 0), log_uniform(rng, 0.4, 2)
    )
    scene.photo[:] = cv2.blendLinear(photo, scene.photo, share, 1 - share)
    np.copyto(scene.class_map, class_map, where=share > 0.5)
