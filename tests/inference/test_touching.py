"""Leaves that touch, coins, holes, small lesions and doubt."""

import cv2
import numpy as np
import pytest
from colour_graph import BROWN, GREEN, write_colour_model

import leafgauge
from leafgauge.inference.touching import separate
from leafgauge.inference.trimming import trim_small_lesions


def ovals(centres, axes, angle=0):
    mask = np.zeros((400, 500), np.uint8)
    for centre in centres:
        cv2.ellipse(mask, centre, axes, angle, 0, 360, 1, -1)
    return mask > 0


def on_white(mask):
    return np.where(mask[..., None], np.uint8(GREEN), np.uint8(255))


@pytest.mark.parametrize(
    ("centres", "axes"),
    [
        ([(130, 200), (345, 200)], (110, 60)),  # tip to tip
        ([(250, 140), (250, 256)], (160, 60)),  # side by side
        ([(250, 84), (250, 200), (250, 316)], (130, 60)),
        ([(170, 120), (326, 120), (170, 276), (326, 276)], (80, 80)),  # around a gap
    ],
)
def test_touching_leaves_get_a_row_and_a_flag_each(colour_model, centres, axes):
    photo = cv2.circle(on_white(ovals(centres, axes)), centres[0], 20, BROWN, -1)
    leaves = leafgauge.measure(photo, colour_model).leaves
    assert [(leaf.x, leaf.y) for leaf in leaves] == [pytest.approx(centre, abs=3) for centre in centres]
    assert [leaf.leaf_px for leaf in leaves] == pytest.approx(
        [np.pi * np.prod(axes)] * len(centres), rel=0.04
    )
    assert [leaf.lesions for leaf in leaves] == [1] + [0] * (len(centres) - 1)


@pytest.mark.parametrize("lobes", range(3, 9))
def test_a_lobed_leaf_stays_one(lobes):
    y, x = np.indices((200, 200)) - 100
    mask = np.hypot(x, y) < 65 + 25 * np.cos(lobes * np.arctan2(y, x))
    assert len(separate(mask, np.full(mask.shape, 9.0))) == 1


def test_a_line_of_doubt_parts_two_leaves_that_show_no_notch():
    mask, logits = np.ones((41, 200), bool), np.full((41, 200), 9.0)
    logits[20] = 1
    assert sorted(int(part.sum()) for part in separate(mask, logits)) == [20 * 200, 21 * 200]


def test_a_coin_is_no_leaf_but_a_leaf_disc_is(colour_model):
    photo = cv2.circle(on_white(ovals([(110, 200)], (70, 150))), (300, 100), 60, GREEN, -1)
    cv2.circle(photo, (300, 290), 60, BROWN, -1)
    assert [round(leaf.y, -1) for leaf in leafgauge.measure(photo, colour_model).leaves] == [200, 100]
    assert leafgauge.measure(photo[:, 200:], colour_model)[0].leaves == 2


def test_a_small_lesion_is_trimmed_to_its_colour_and_a_large_or_faint_one_is_not():
    photo, lesion = np.full((100, 200, 3), GREEN, np.uint8), np.zeros((100, 200), bool)
    photo[10:20, 10:20] = photo[40:90, 100:150] = BROWN
    photo[10:20, 50:60, 0] += 20
    lesion[9:21, 9:21] = lesion[9:21, 49:61] = lesion[39:91, 99:151] = True
    trim_small_lesions(lesion, np.ones_like(lesion), photo, 1.0)
    assert [lesion[:, first : first + 40].sum() for first in (0, 40)] == [100, 144]
    assert lesion[:, 80:].sum() == 52**2


def test_a_hole_is_not_leaf_but_a_glint_is(colour_model):
    photo = np.full((256, 256, 3), 255, np.uint8)
    photo[28:228, 78:178] = GREEN
    photo[60:80, 100:130] = photo[150:152, 120:122] = 255
    (leaf,) = leafgauge.measure(photo, colour_model).leaves
    assert (leaf.leaf_px, leaf.hole_px) == (19_400, 600)


def test_a_hole_nearly_as_wide_as_its_leaf_leaves_it_one():
    mask = ovals([(250, 200)], (200, 70)) & ~ovals([(250, 200)], (55, 55))
    assert len(separate(mask, np.full(mask.shape, 9.0))) == 1


def test_only_the_leaf_that_is_in_doubt_is_flagged(tmp_path):
    photo = on_white(ovals([(130, 200), (370, 200)], (100, 70)))
    photo[170:230, 330:410] = BROWN  # a logit of 9, just past the threshold
    results = leafgauge.measure(photo, write_colour_model(tmp_path / "model", lesion=0.9998, unsure=0.1))
    assert ["unsure" in leaf.flags for leaf in results.leaves] == [False, True]
    assert results[0].doubt == pytest.approx(60 * 80 / (np.pi * 100 * 70), rel=0.1)
