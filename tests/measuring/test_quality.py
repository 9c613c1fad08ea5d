import cv2
import numpy as np
import pytest

from leafgauge.measuring.quality import canopy_quality, leaf_quality
from leafgauge.measuring.regions import find_leaves
from leafgauge.photos.decode import read_photo
from leafgauge.photos.drawn import draw_leaf

DEGRADED = {
    "": lambda photo: photo,
    "blurred": lambda photo: cv2.GaussianBlur(photo, (0, 0), 5),
    "badly_exposed dark": lambda photo: photo // 4,
    "badly_exposed bright": lambda photo: cv2.convertScaleAbs(photo, alpha=2.6),
    "greyscale": lambda photo: photo[..., [1, 1, 1]] + np.uint8([2, 0, 0]),
}


def flags_of(photo, class_map):
    leaf = max(find_leaves(class_map), key=lambda leaf: leaf.width)
    return leaf_quality(np.ascontiguousarray(photo), leaf, leaf.mask(), int(leaf.mask().sum()))


@pytest.mark.parametrize("case", DEGRADED)
@pytest.mark.parametrize("background", [None, 0, 255])
@pytest.mark.parametrize("enlarged", [1, 5])
def test_a_leaf_is_judged_alike_at_any_size_on_any_background(case, background, enlarged):
    photo, class_map = draw_leaf(np.random.default_rng(1), size=320, disease="early_blight")[:2]
    if background is not None:
        photo[class_map == 0] = background
    photo = cv2.resize(DEGRADED[case](photo), None, fx=enlarged, fy=enlarged, interpolation=cv2.INTER_CUBIC)
    assert flags_of(photo, class_map.repeat(enlarged, 0).repeat(enlarged, 1)) == case.split()[:1]


@pytest.mark.parametrize("case", DEGRADED)
def test_a_canopy_under_a_white_sky(case):
    shade = np.random.default_rng(0).uniform(0.7, 1.2, (100, 150, 1)).repeat(6, 0).repeat(6, 1)
    photo = (shade * (70, 140, 50)).astype(np.uint8)
    photo[:250] = 253
    assert canopy_quality(np.ascontiguousarray(DEGRADED[case](photo)), 1.0)[-1:] == case.split()[:1]


@pytest.mark.parametrize("name", ["tomato", "potato", "coffee"])
def test_ordinary_photos_are_seldom_flagged_and_blurred_ones_mostly(shared_data, name):
    paths = sorted((shared_data / name / "val" / "images").iterdir())[::4]
    sharp, blurred = [], []
    for path in paths:
        photo = read_photo(path)
        class_map = read_photo(path.parents[1] / "masks" / f"{path.stem}.png").max(axis=2)
        sharp.append(flags_of(photo, class_map))
        blurred.append(flags_of(cv2.GaussianBlur(photo, (0, 0), photo.shape[0] / 85), class_map))
    assert sum(map(bool, sharp)) <= 0.05 * len(paths)
    assert sum("blurred" in flags for flags in blurred) >= 0.9 * len(paths)
