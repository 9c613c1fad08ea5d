"""The batches of `general`: real photos, and real leaves recoloured and laid out as users lay them."""

import cv2
import numpy as np
from general_set import FRAME_PX
from held_out import TRAINED_SCANS
from labelled import FOLIAGE, HEALTHY, LESION, MAYBE_LEAF, MAYBE_LESION, cut_outs, on_leaf
from symptoms import painted

from leafgauge.labels.sample import Sample
from leafgauge.methods.augment import log_uniform, random_linear, recast, relit, warped
from leafgauge.methods.swift.backdrops import random_backdrop
from leafgauge.methods.swift.collating import Example, stacked
from leafgauge.methods.swift.pasting import damaged, lay, lay_beside

# These weights say how often each pool is shown as photographed, and how often it gives a leaf to lay out.
AS_TAKEN = {
    "field": 15, "leaflets": 15, "tomato": 16, "potato": 6, "coffee": 15, "healthy": 3, "diseased": 3,
    "soybean": 6, "rice": 4.5, "septoria": 2, "drops": 0.5, "barley": 0.8, "soy-rust": 0.7,
    "no_leaf": 3, "foliage": 0.7,
}  # fmt: skip
LAID_OUT = {
    "healthy": 9, "coffee": 3, "tomato": 1.5, "potato": 1.5, "diseased": 1.5,
    "soybean": 2.5, "rice": 4, "septoria": 4, "drops": 0.7, "barley": 0.5,
}  # fmt: skip
LAID_OUT_SHARE, EMPTY_SHARE = 0.2, 0.025
CLUTTERED = ("field", "leaflets", "soy-rust", "no_leaf", "foliage")
CEREALS = ("rice", "septoria", "barley")
FINE_WIDTH_PX, MIN_DETAILED_PX = 270, 24
WIDE_SIDE = 352


def pick(rng, chances):
    odds = np.array(list(chances.values()))
    return list(chances)[rng.choice(len(odds), p=odds / odds.sum())]


def any_of(rng, items):
    return items[rng.integers(len(items))]


def lesion_chances(pool):
    shares = np.array([np.mean(one.labels[::4, ::4, 0] == LESION) for one in pool]) + 1e-6
    return (2 + shares / shares.mean()) / (3 * len(pool))


class GeneralScenes:
    def __init__(self, pools, settings):
        self.pools, self.settings = pools, settings
        self.as_taken, self.laid_out = (
            {k: v for k, v in one.items() if k in pools} for one in (AS_TAKEN, LAID_OUT)
        )
        self.leaves = {
            name: [leaf for one in pools[name] for leaf in cut_outs(one)] for name in self.laid_out
        }
        self.leaflets = [leaf for one in pools["leaflets"] for leaf in cut_outs(one) if leaf.width_px > 90]
        # Most of a set's lesion area lies on a few leaves, which are shown more often.
        self.chances = {name: lesion_chances(pool) for name, pool in pools.items()}
        self.scenes = [one.photo for one in pools["no_leaf"]]

    def __call__(self, rng):
        return stacked(self.example, rng, self.settings, WIDE_SIDE)

    def example(self, rng, side):
        kind, blank, cast = rng.random(), np.zeros((side, side), np.uint8), 0.15
        if kind < EMPTY_SHARE:
            photo, class_map, numbers, width_px = random_backdrop(side, rng, []), blank, None, FINE_WIDTH_PX
        elif kind < EMPTY_SHARE + LAID_OUT_SHARE:
            photo, class_map, numbers, width_px = self.layout(rng, side)
        else:
            pool = pick(rng, self.as_taken)
            one = self.pools[pool][rng.choice(len(self.chances[pool]), p=self.chances[pool])]
            photo, class_map, numbers, width_px = as_taken(one, pool, rng, side)
            if pool in ("leaflets", "field") and rng.random() < 0.3:
                self.overgrow(Sample(photo, class_map), numbers, width_px, rng)
            cast = 0.06 if pool in (*TRAINED_SCANS, "coffee") else 0.25
        if rng.random() < 0.7:
            photo = relit(photo, rng, self.settings.augmentation)
        if rng.random() < 0.3:
            photo = recast(photo, rng, cast)
        is_grey = rng.random() < 0.01
        if is_grey:
            photo = cv2.cvtColor(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        is_detailed = not 0 < width_px < MIN_DETAILED_PX
        return Example(
            photo,
            np.where(class_map == MAYBE_LESION, HEALTHY, class_map) * (class_map != MAYBE_LEAF),
            numbers,
            np.where(class_map == MAYBE_LEAF, np.float32(0.15), np.float32(1)),
            (class_map <= LESION) * np.float32(is_detailed * (0.2 if is_grey else 1)),
            cast,
        )

    def overgrow(self, scene, numbers, width_px, rng):
        """Lay a leaflet of nearly the same green across the scene's own, as happens on the plant."""
        leaf, side = any_of(rng, self.leaflets), len(numbers)
        leaf = leaf.zoomed(min(width_px, 0.7 * side) * rng.uniform(0.7, 1.1) / leaf.width_px)
        class_map = leaf.labels[..., 0]
        there, own = (
            np.array(cv2.mean(photo, on_leaf(marked).view(np.uint8))[:3]) + 5
            for photo, marked in ((scene.photo, scene.class_map), (leaf.photo, class_map))
        )
        gains = np.clip(there / own * rng.uniform(0.88, 1.12), 0.6, 1.6)
        angle, centre = rng.uniform(0, 2 * np.pi), np.array(class_map.shape[::-1]) / 2
        target = side * (0.5 + rng.uniform(0.3, 0.5) * np.array([np.cos(angle), np.sin(angle)]))
        matched = Sample(cv2.transform(leaf.photo, np.diag(gains)), np.ascontiguousarray(class_map))
        placed = warped(
            matched, (side, side), random_linear(rng, 1.0, any_angle=True), centre, target, (0, 0, 0)
        )
        added = np.zeros_like(numbers)
        lay(placed, Sample(scene.photo, np.zeros_like(numbers)), added, rng)
        scene.class_map[added > 0], numbers[added > 0] = placed.class_map[added > 0], FOLIAGE - 1

    def layout(self, rng, side):
        on_foliage = rng.random() < 0.1
        if on_foliage:
            ground = cv2.resize(any_of(rng, self.pools["foliage"]).photo, (side, side))
        else:
            ground = random_backdrop(side, rng, self.scenes if rng.random() < 0.4 else [])
        scene, numbers = Sample(ground, np.zeros((side, side), np.uint8)), np.zeros((side, side), np.uint8)
        pool = pick(rng, self.laid_out)
        is_long = pool in CEREALS or rng.random() < 0.1
        widest = {"septoria": 100, "rice": 200, "barley": 200}.get(pool, 230)
        width_px = log_uniform(rng, 8, 45) if rng.random() < 0.17 else log_uniform(rng, 45, widest)
        leaf = self.cut_out(rng, side, pool, width_px, is_long)
        turn, middle = random_linear(rng, 1.0, any_angle=rng.random() < 0.5), np.full(2, side / 2)
        # Narrow leaves lie in rows, and broad ones anywhere.
        pitch = width_px * rng.uniform(1.0 if is_long else 1.35, 3)
        places = [0] if width_px > 100 and not is_long else np.arange(-2, 3) * pitch
        for number, place in enumerate(one for one in places if abs(one) < 0.55 * side):
            if number and width_px > MIN_DETAILED_PX and rng.random() < 0.4:
                leaf = self.cut_out(rng, side, pool, width_px, is_long)
            target = middle + turn @ (rng.normal(0, 0.08 * side), place + rng.normal(0, 0.1 * width_px))
            lay(warped(leaf, (side, side), turn, middle, target, (0, 0, 0)), scene, numbers, rng)
        if rng.random() < (0.25 if is_long else 0.55):
            for _ in range(rng.integers(1, 3)):
                if rng.random() < 0.5:
                    leaf = self.cut_out(rng, side, pool, width_px, is_long)
                lay_beside(leaf, scene, numbers, rng)
        if on_foliage:
            numbers[numbers == 0] = FOLIAGE
        return scene.photo, scene.class_map, numbers, width_px

    def cut_out(self, rng, side, pool, width_px, is_long):
        """Return one leaf, lying horizontally in the middle of a square."""
        leaf = any_of(rng, self.leaves[pool])
        zoom, size = width_px / leaf.width_px, np.array(leaf.photo.shape[1::-1])
        turn = np.eye(2) if size[0] >= size[1] else np.array([[0, 1], [1, 0]])
        stretch = rng.uniform(2, 5) if is_long and pool not in CEREALS else log_uniform(rng, 0.85, 1.3)
        slack = np.maximum(size / 2 - np.abs(turn) @ (side / zoom / stretch, side / zoom) * 0.3, 0)
        centre = size / 2 + rng.uniform(-slack, slack)
        photo, labels = viewed(leaf, zoom, np.diag([stretch, 1]) @ turn, centre, side, cv2.BORDER_REPLICATE)
        class_map = labels[..., 0] * on_leaf(labels[..., 0])
        if width_px > MIN_DETAILED_PX:  # Its rim is cut off, since that has the colour of its old backdrop.
            class_map *= cv2.erode(np.uint8(class_map > 0), np.ones((3, 3), np.uint8))
        is_clean = pool == "healthy" or (class_map == LESION).sum() < 0.05 * (class_map > 0).sum()
        symptoms = rng.choice(3, p=(0.22, 0.53, 0.25) if is_clean else (0.85, 0.15, 0))
        photo, class_map = painted(photo, class_map, width_px, rng, symptoms)
        if not is_long and rng.random() < 0.04:  # Cut a disc, as assays do.
            class_map *= cv2.circle(
                np.zeros_like(class_map), (side // 2,) * 2, int(0.45 * width_px), (1,), -1
            )
        return Sample(photo, damaged(class_map, rng))


def as_taken(one, pool, rng, side):
    """Return a view of a real photo, at the scale of measuring's first pass or of a closer one."""
    size = np.array(one.photo.shape[1::-1])
    framed, closest = (FRAME_PX / size.prod()) ** 0.5, FINE_WIDTH_PX / (one.width_px or FINE_WIDTH_PX)
    if pool in TRAINED_SCANS:
        zoom = min(closest, 2.2) * log_uniform(rng, 0.35, 1)
    elif pool == "soy-rust":
        zoom = log_uniform(rng, 0.5, 1.2)
    elif rng.random() < {"coffee": 0.12, "field": 0.55, "leaflets": 0.9}.get(pool, 0.7):
        zoom = framed * log_uniform(rng, 0.85, 1.2)
    else:
        zoom = max(framed, min(closest, max(1.0, 1.4 * framed))) * log_uniform(rng, 0.75, 1.1)
    is_cluttered = pool in CLUTTERED
    if is_cluttered:
        zoom = max(zoom, 0.9 * side / size.min())
    slack = np.maximum((size - side / zoom) / 2, 0 if is_cluttered else 0.05 * size)
    shift = rng.uniform(-slack, slack)
    if pool in TRAINED_SCANS or (pool == "coffee" and zoom > 1.3 * framed):
        least = LESION if rng.random() < 0.7 else HEALTHY
        points_yx = np.argwhere(one.labels[::6, ::6, 0] >= least)
        if len(points_yx):
            near = 6 * any_of(rng, points_yx)[::-1] - size / 2 + rng.uniform(-0.3, 0.3, 2) * side / zoom
            shift = np.clip(near, -slack, slack)
    turn = random_linear(rng, 1.0, any_angle=rng.random() < (0.2 if is_cluttered else 0.45))
    border = cv2.BORDER_REFLECT if is_cluttered else cv2.BORDER_CONSTANT
    photo, labels = viewed(one, zoom, turn, size / 2 + shift, side, border)
    class_map, width_px = labels[..., 0].copy(), one.width_px * zoom
    if pool in ("healthy", "leaflets") and rng.random() < (0.45 if pool == "healthy" else 0.12):
        photo, class_map = painted(photo, class_map, width_px, rng, 1)
    return photo, class_map, np.ascontiguousarray(labels[..., 1]), width_px


def viewed(one, zoom, linear, centre_xy, side, border):
    """Cut a zoomed and turned square from a photo, reading only that part and averaging as it shrinks."""
    size, reach = np.array(one.photo.shape[1::-1]), 2 + 0.72 * side / zoom
    centre_xy = np.clip(centre_xy, 0, size - 1)
    (x0, y0), (x1, y1) = np.clip([centre_xy - reach, centre_xy + reach], 0, size).astype(int)
    part, centre_xy = one.within(np.s_[y0:y1, x0:x1]), centre_xy - (x0, y0)
    if zoom < 0.75:
        part, centre_xy, zoom = part.zoomed(zoom), centre_xy * zoom, 1.0
    matrix = np.column_stack([zoom * linear, side / 2 - zoom * linear @ centre_xy])
    ground = part.photo[::7, ::7][part.labels[::7, ::7, 0] == 0]
    fill = np.median(ground, axis=0).tolist() if len(ground) else (255, 255, 255)
    label_border = border if border == cv2.BORDER_REFLECT else cv2.BORDER_CONSTANT
    return (
        cv2.warpAffine(part.photo, matrix, (side, side), borderMode=border, borderValue=fill),
        cv2.warpAffine(part.labels, matrix, (side, side), flags=cv2.INTER_NEAREST, borderMode=label_border),
    )
