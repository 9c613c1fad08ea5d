"""The real photos that `general` learns from, as pools with tight, partly model-made labels."""

import cv2
import numpy as np
from held_out import TRAINED_SCANS, is_held_out
from labelled import FOLIAGE, HEALTHY, LESION, MAYBE_LEAF, MAYBE_LESION, labelled, without_small_holes
from PIL import Image
from scan_labels import labelled_scans
from tight_labels import tightened

from leafgauge.inference.windows import network_size
from leafgauge.labels.dataset import read_dataset
from leafgauge.measuring.colour import is_green
from leafgauge.measuring.regions import find_regions
from leafgauge.model_folder.runtime import OnnxRunner
from leafgauge.photos.decode import read_photo
from leafgauge.photos.resizing import resized

NEVER_SEEN = "tomato__target_spot"  # This disease is left out, to check the flag `unfamiliar` with.
FRAME_PX = 256**2


def real_photos(data, work, labeller):
    """Return each photo's path and labels, by pool.

    `labeller` is a model folder that finds leaves roughly.
    """
    label = Labeller(labeller)
    pools = {name: list(labelled_scans(data, name)) for name in TRAINED_SCANS}
    for name, read in (("tomato", tomato), ("potato", potato), ("coffee", coffee), ("soy-rust", surface)):
        pools[name] = [(one.photo_path, read(one.load(), label)) for one in read_dataset(data / name).train]
    pools["field"] = list(field(data, work, label))
    pools["leaflets"] = [
        (path, leaflets(path, label)) for path in sorted(data.glob("leaflets/train/images/*"))
    ]
    for path in sorted(data.glob("unlabelled/*/*.jpg")):
        kind = path.parent.name
        if kind != NEVER_SEEN and not is_held_out(path):
            pool = "no_leaf" if kind == "no_leaf" else "healthy" if kind.endswith("healthy") else "diseased"
            if (one := unlabelled(read_photo(path), pool, label)) is not None:
                pools.setdefault(pool, []).append((path, one))
    pools["foliage"] = list(foliage(data))
    return pools


class Labeller:
    def __init__(self, folder):
        self.run = OnnxRunner(folder / "model.onnx", "maps", None)

    def __call__(self, photo):
        """Return logits of leaf and of lesion at the photo's size, as the mean of two views."""
        size = photo.shape[1::-1]
        small = resized(photo, network_size(size, (FRAME_PX / np.prod(size)) ** 0.5))
        logits = self.run(small, 0)["tissue"] + self.run(small[::-1, ::-1], 0)["tissue"][:, ::-1, ::-1]
        return [cv2.resize(plane / 2, size) for plane in logits]


def tomato(sample, label):
    """Label a tomato photo. Its leaf mask is machine-made and takes in shadow, so the labeller must agree."""
    given, seen = sample.class_map > 0, label(sample.photo)[0] > 0
    is_dark = sample.photo.max(2) < 45
    leaf = given & ((sample.class_map > 1) | (seen & ~is_dark) | is_green(sample.photo))
    leaf = without_small_holes(cv2.medianBlur(leaf.view(np.uint8), 3).view(bool), 150)
    loose = leaf & (sample.class_map > 1)
    class_map = tightened(sample.photo, leaf, loose) if loose.any() else leaf.astype(np.uint8)
    class_map[given & seen & ~leaf] = MAYBE_LEAF
    return labelled(sample.photo, class_map)


def potato(sample, label):
    return labelled(sample.photo, tightened(sample.photo, sample.class_map > 0, sample.class_map > 1))


def coffee(sample, label):
    return labelled(sample.photo, sample.class_map)


def surface(sample, label):
    return labelled(sample.photo, HEALTHY + sample.class_map)


def unlabelled(photo, pool, label):
    class_map = np.zeros(photo.shape[:2], np.uint8)
    if pool != "no_leaf":
        leaf, lesion = label(photo)
        if not (regions := find_regions(leaf > 0)):
            return None
        largest = max(regions, key=lambda region: region.width * region.height)
        cv2.fillPoly(class_map, largest.outlines, (HEALTHY,))
    if pool == "diseased":
        class_map = tightened(photo, class_map > 0, lesion > 0)
        class_map[(class_map == HEALTHY) & (lesion > -1.5) & (lesion <= 0)] = MAYBE_LESION
        if not (class_map == LESION).any():
            return None
    return labelled(photo, class_map)


def among_foliage(photo, class_map, numbers):
    return labelled(photo, class_map, np.where((class_map == 0) & is_green(photo), FOLIAGE, numbers))


def field(data, work, label):
    """Yield the field photos, with Segment Anything's leaves where the labeller agrees with them."""
    for one in read_dataset(data / "field").train:
        if (path := work / "field-leaves" / f"{one.photo_path.stem}.png").exists():
            sample, numbers = one.load(), np.array(Image.open(path))
            photo = resized(sample.photo, numbers.shape[::-1])
            loose = (
                cv2.resize(sample.class_map, numbers.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT) > 0
            )
            logits = label(photo)[0]
            numbers = numbers * ((logits > -1) | loose)
            if (leaf := numbers > 0).mean() > 0.02:
                class_map = tightened(photo, leaf, loose)
                class_map[~leaf & ((logits > 0.5) | loose)] = MAYBE_LEAF
                yield one.photo_path, among_foliage(photo, class_map, numbers)


def leaflets(path, label):
    """Label a photo in which only diseased leaflets are outlined.

    Other sharp leaflets are in doubt, but still show where leaves meet.
    """
    photo = read_photo(path)
    numbers = np.array(Image.open(path.parents[1] / "leaves" / f"{path.stem}.png")).astype(np.uint8)
    (leaf_logits, lesion), leaf = label(photo), numbers > 0
    class_map = np.select([lesion > 1, lesion > -2], [LESION, MAYBE_LESION], HEALTHY).astype(np.uint8) * leaf
    # It may be mildew, or glare.
    class_map[leaf & (class_map == HEALTHY) & (photo.min(2) > 150)] = MAYBE_LESION
    is_doubtful = ~leaf & (leaf_logits > 1.5) & is_green(photo)
    class_map[is_doubtful] = MAYBE_LEAF
    return among_foliage(photo, class_map, np.where(is_doubtful, FOLIAGE, numbers))


def foliage(data):
    """Yield photos of leaves that are only background: a stand from afar, or a garden out of focus."""
    rng, blank = np.random.default_rng(0), np.zeros((320, 320), np.uint8)
    for path in sorted((data / "wheat-field").iterdir())[1:]:
        stand = read_photo(path)
        for side in rng.integers(500, 2500, 30):
            y, x = rng.integers(0, np.subtract(stand.shape[:2], side))
            yield path, labelled(resized(stand[y : y + side, x : x + side], blank.shape), blank)
    gardens = sorted([*data.glob("field/train/images/*"), *data.glob("leaflets/train/images/*")])
    for chosen in rng.choice(gardens, (120, 4)):
        parts = [resized(read_photo(path), (160, 160)) for path in chosen]
        photo = np.vstack([np.hstack(parts[:2]), np.hstack(parts[2:])])
        yield chosen[0], labelled(cv2.GaussianBlur(photo, (0, 0), rng.uniform(4, 9)), blank)
