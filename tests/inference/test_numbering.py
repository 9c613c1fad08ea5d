"""Leaves that touch, the pose in which they are seen, and doubt about one of several."""

import cv2
import numpy as np
import pytest
from colour_graph import BROWN, GREEN, write_colour_model

import leafgauge
from leafgauge.inference.pose import Pose

AREA = 160 * 200 - 2 * 12 * 16


def block(notched):
    photo = np.full((256, 256, 3), 255, np.uint8)
    photo[48:208, 28:228] = GREEN
    photo[48:60, 100:116] = photo[196:208, 100:116] = 255 if notched else GREEN
    return photo


def leaf_areas(colour_model, contact, notched=True):
    model = leafgauge.load_model(colour_model)
    outputs = model.runners["maps"](block(notched), 0) | {"contact": contact}
    model.runners["maps"] = lambda pixels, score: outputs
    found = model.predict(block(notched))
    if found.leaf_map is None:
        return [np.count_nonzero(found.class_map)]
    assert np.array_equal(found.leaf_map > 0, found.class_map > 0)
    return sorted(np.bincount(found.leaf_map.ravel())[1:].tolist())


@pytest.mark.parametrize(
    ("rows", "logit", "areas"),
    [
        (np.s_[:], 3, [0.4 * AREA, 0.6 * AREA]),
        (np.r_[:29, 34:64], 3, [0.4 * AREA, 0.6 * AREA]),  # the line has a gap
        (np.s_[:], -1.2, [AREA]),  # as faint as a midrib
        (np.s_[:20], 3, [AREA]),  # it ends in the blade
    ],
)
def test_a_clear_line_of_contact_parts_two_leaves(colour_model, rows, logit, areas):
    contact = np.full((64, 64), -6, np.float32)
    contact[rows, 26:28] = logit
    found = leaf_areas(colour_model, contact)
    assert found == pytest.approx(areas, rel=0.03)
    assert sum(found) == AREA


def test_a_line_across_a_smooth_outline_is_a_fold(colour_model):
    contact = np.full((64, 64), -6, np.float32)
    contact[:, 26:28] = 3
    assert leaf_areas(colour_model, contact, notched=False) == [160 * 200]


def test_a_graph_without_contacts_parts_leaves_at_a_neck_and_loses_no_tissue(colour_model):
    photo = np.full((400, 500, 3), 255, np.uint8)
    for centre in (130, 200), (349, 200):
        cv2.ellipse(photo, centre, (110, 70), 0, 0, 360, GREEN, -1)
    leaves = leafgauge.measure(photo, colour_model).leaves
    assert [leaf.x for leaf in leaves] == pytest.approx([130, 349], abs=2)
    assert sum(leaf.leaf_px for leaf in leaves) == np.count_nonzero(photo[..., 0] < 255)
    assert all("leaves_touching" in leaf.flags for leaf in leaves)


@pytest.mark.parametrize("lobes", range(3, 9))
def test_a_lobed_leaf_stays_one(colour_model, lobes):
    y, x = np.indices((256, 256)) - 128
    is_leaf = np.hypot(x, y) < 75 + 30 * np.cos(lobes * np.arctan2(y, x))
    photo = np.where(is_leaf[..., None], np.uint8(GREEN), np.uint8(255))
    assert leafgauge.measure(photo, colour_model)[0].leaves == 1


@pytest.mark.parametrize("seed", range(10))
def test_all_eight_views_of_a_picture_have_one_pose(seed):
    rng = np.random.default_rng(seed)
    image = rng.integers(0, 256, (*(32 * rng.integers(1, 3, 2)), 3), np.uint8)
    views = [np.ascontiguousarray(np.rot90(one, turns)) for one in (image, image[::-1]) for turns in range(4)]
    for view in views:
        pose = Pose.of(view)
        assert np.array_equal(pose.taken(view), Pose.of(image).taken(image))
        assert np.array_equal(pose.undone(pose.taken(view).transpose(2, 0, 1)), view.transpose(2, 0, 1))


def test_only_the_leaf_that_is_in_doubt_is_flagged(tmp_path):
    photo = np.full((400, 500, 3), 255, np.uint8)
    for centre in (130, 200), (370, 200):
        cv2.ellipse(photo, centre, (100, 70), 0, 0, 360, GREEN, -1)
    photo[170:230, 330:410] = BROWN  # a logit of 9, just past the threshold
    results = leafgauge.measure(photo, write_colour_model(tmp_path / "model", lesion=0.9998, unsure=0.1))
    assert ["unsure" in leaf.flags for leaf in results.leaves] == [False, True]
    assert results[0].doubt == pytest.approx(60 * 80 / (np.pi * 100 * 70), rel=0.1)
